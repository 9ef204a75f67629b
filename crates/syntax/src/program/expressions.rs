//! Statements, names and chains of calls. The grammars' kinds of node seldom clash, so one match reads all.

use std::sync::Arc;

use graphflow_graph::Family;
use tree_sitter::Node;

use super::{Assignment, Lowering, MAX_DEPTH, Step, Term, Word};
use crate::extract::NodeExt;

impl<'t> Lowering<'t> {
    pub(super) fn word(&self, node: Node) -> Word {
        Word { text: self.text(node).to_owned(), at: node.start_byte() as u32, line: node.line() }
    }

    pub(super) fn text(&self, node: Node) -> &'t str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn children<'n>(&mut self, node: impl NodeExt<'n>) -> Vec<Term> {
        self.all(node.parts())
    }

    pub(super) fn all(&mut self, nodes: Vec<Node>) -> Vec<Term> {
        nodes.into_iter().map(|node| self.term(node)).collect()
    }

    pub(super) fn term<'n>(&mut self, node: impl Into<Option<Node<'n>>>) -> Term {
        let Some(node) = node.into() else { return Term::Unknown };
        if self.depth >= MAX_DEPTH {
            self.program.is_cut = true;
            return Term::Unknown;
        }
        self.depth += 1;
        let term = self
            .literal(node)
            .or_else(|| self.definition(node))
            .or_else(|| self.chain(node))
            .or_else(|| self.statement(node));
        let term = term.unwrap_or_else(|| {
            let mut parts = self.children(node);
            parts.retain(|part| !matches!(part, Term::Unknown | Term::Name(_)));
            parts.extend((!parts.is_empty()).then_some(Term::Unknown));
            if parts.is_empty() { Term::Unknown } else { Term::Block(parts) }
        });
        self.depth -= 1;
        term
    }

    fn statement(&mut self, node: Node) -> Option<Term> {
        let field = |names: &[&'static str]| names.iter().find_map(|name| node.field(name));
        Some(match node.kind() {
            "identifier" | "type_identifier" | "package_identifier" | "constant" | "name"
            | "variable_name" | "instance_variable" | "this" | "self" | "true" | "false"
            | "boolean" | "nil" => Term::Name(self.word(node)),
            "qualified_name" if self.family == Family::Php => self.term(node.last()),
            "import_statement"
            | "import_from_statement"
            | "import_declaration"
            | "use_declaration"
            | "using_directive"
            | "namespace_use_declaration"
            | "attribute_item"
            | "decorator"
            | "modifiers"
            | "type_alias_declaration" => Term::Unknown,
            "parenthesized_expression"
            | "parenthesized_statements"
            | "await"
            | "await_expression"
            | "non_null_expression"
            | "as_expression"
            | "satisfies_expression"
            | "try_expression"
            | "type"
            | "type_annotation"
            | "pointer_type"
            | "named_type"
            | "nullable_type"
            | "optional_type"
            | "user_type"
            | "literal_element"
            | "expression_statement"
            | "global_statement"
            | "arrow_expression_clause"
            | "function_body"
            | "annotated_lambda"
            | "superclass"
            | "block_argument" => self.term(node.first()),
            "unary_expression" if node.has("&") => self.term(node.last()),
            "reference_expression" | "reference_type" | "cast_expression" | "mut_pattern" => {
                self.term(node.last())
            }
            "expression_list" if node.named_child_count() == 1 => self.term(node.first()),
            "block" | "statement_block" | "statement_list" | "compound_statement"
            | "body_statement" | "block_body" => Term::Block(self.children(node)),
            "return_statement" | "return_expression" | "return" | "yield" => {
                Term::Return(self.term(node.first()).into())
            }
            "binary_operator" | "binary_expression" | "binary" | "boolean_operator" => {
                return self.operation(node);
            }
            "conditional_expression" | "ternary_expression" | "conditional" => {
                let mut parts = node.parts();
                let condition = (parts.len() == 3)
                    .then(|| parts.remove(usize::from(self.family == Family::Python)));
                Term::Block(vec![self.term(condition), Term::Either(self.all(parts))])
            }
            "assignment"
            | "assignment_expression"
            | "augmented_assignment"
            | "augmented_assignment_expression"
            | "operator_assignment"
            | "short_var_declaration"
            | "assignment_statement"
            | "let_declaration"
            | "const_item"
            | "static_item"
            | "const_spec"
            | "var_spec"
            | "public_field_definition"
            | "field_definition"
            | "variable_declarator"
            | "const_element"
            | "property_element"
            | "enum_assignment" => {
                let target = field(&["left", "name", "pattern", "property"]).or(node.first());
                let is_bare = matches!(node.kind(), "variable_declarator" | "const_element");
                let value = field(&["right", "value", "default_value"])
                    .or(node.last().filter(|_| is_bare && node.has("=")));
                let ty = node.field("type").or(node.parent().field("type").filter(|_| is_bare));
                self.assignment(target, ty, value, node.has("+="))
            }
            "as_pattern" => self.assignment(node.last().first(), None, node.first(), false),
            "export_statement" if node.has("default") && node.field("value").is_some() => {
                let value = Arc::new(self.term(node.field("value")));
                let name = Word { text: "default".to_owned(), ..self.word(node.child(0)?) };
                self.assigned(Term::Name(name), Term::Unknown, value, false)
            }
            "for_statement"
            | "for_in_statement"
            | "for_expression"
            | "enhanced_for_statement"
            | "foreach_statement" => {
                let clause = node.part("range_clause").unwrap_or(node);
                let variable =
                    ["left", "pattern", "name"].iter().find_map(|name| clause.field(name))?;
                let variable =
                    if clause == node { Some(variable) } else { variable.parts().get(1).copied() };
                let items = clause.field("right").or(clause.field("value"))?;
                Term::Loop(Box::new([
                    self.term(variable),
                    self.term(items),
                    self.term(node.field("body")),
                ]))
            }
            _ => return None,
        })
    }

    fn assignment(
        &mut self,
        target: Option<Node>,
        ty: Option<Node>,
        value: Option<Node>,
        appends: bool,
    ) -> Term {
        // Of Go's `value, err := f()`, the first is the value.
        let target = if target.is("expression_list") { target.first() } else { target };
        let target = match target {
            Some(name) if name.kind().ends_with("property_identifier") => {
                Term::Name(self.word(name))
            }
            _ => self.term(target),
        };
        let (ty, value) = (self.term(ty), self.term(value));
        self.assigned(target, ty, Arc::new(value), appends)
    }

    fn assigned(&mut self, target: Term, ty: Term, value: Arc<Term>, appends: bool) -> Term {
        let word = match &target {
            Term::Name(word) => Some(word),
            Term::Chain(_, steps) if let Some(Step::Member(word)) = steps.last() => Some(word),
            _ => None,
        };
        if let Some(word) = word {
            let is_export = word.text == "exports" && self.family == Family::Script;
            let name = if is_export { "default" } else { word.text.trim_start_matches('$') };
            self.program.named.push((word.line, name.to_owned(), value.clone()));
        }
        Term::Assign(Box::new(Assignment { target, ty, value, appends }))
    }

    fn operation(&mut self, node: Node) -> Option<Term> {
        let text = self.text;
        let operator =
            |node: Node| node.child(1).map_or("", |operator| &text[operator.byte_range()]);
        let (mut left, mut operands) = (node, Vec::new());
        while left.kind() == node.kind() && operator(left) == operator(node) {
            operands.push(left.last()?);
            left = left.first()?;
        }
        operands.push(left);
        operands.reverse();
        match operator(node) {
            "+" | "." => Some(Term::Concat(self.all(operands))),
            "||" | "??" | "or" | "?:" => Some(Term::Either(self.all(operands))),
            "%" if operands[0].is("string") => {
                let format = Word { text: "format".to_owned(), ..self.word(node.child(1)?) };
                let values =
                    if operands[1].is("tuple") { operands[1].parts() } else { vec![operands[1]] };
                Some(Term::Chain(
                    self.term(operands[0]).into(),
                    vec![Step::Member(format), Step::Call(self.all(values))],
                ))
            }
            _ => Some(Term::Block(self.all(operands).into_iter().chain([Term::Unknown]).collect())),
        }
    }

    fn chain(&mut self, node: Node) -> Option<Term> {
        let (mut steps, mut head) = (Vec::new(), node);
        while let Some(inner) = self.step(head, &mut steps) {
            head = inner;
        }
        if steps.is_empty() {
            return None;
        }
        steps.reverse();
        let is_keyword = head.child_count() == 0 && !head.is_named();
        let head = if is_keyword || head.is("import") {
            Term::Name(self.word(head))
        } else {
            self.term(head)
        };
        Some(Term::Chain(head.into(), steps))
    }

    /// Adds the outermost steps of `node`, last first, and returns what they are taken on.
    fn step<'n>(&mut self, node: Node<'n>, steps: &mut Vec<Step>) -> Option<Node<'n>> {
        let field = |names: &[&'static str]| names.iter().find_map(|name| node.field(name));
        let is_php = self.family == Family::Php;
        match node.kind() {
            "attribute" if self.family != Family::Python => {
                let arguments =
                    field(&["arguments", "parameters"]).or(node.part("attribute_argument_list"));
                let head = node.first()?;
                steps.push(Step::Call(self.arguments(arguments)));
                Some(head)
            }
            "call"
            | "call_expression"
            | "new_expression"
            | "invocation_expression"
            | "function_call_expression"
            | "object_creation_expression"
            | "method_invocation"
            | "member_call_expression"
            | "nullsafe_member_call_expression"
            | "scoped_call_expression"
            | "annotation"
            | "marker_annotation"
            | "constructor_invocation"
            | "macro_invocation"
            | "composite_literal" => {
                let (receiver, name) =
                    (field(&["receiver", "object", "scope"]), field(&["method", "name"]));
                let head = receiver
                    .or(name)
                    .or(field(&["function", "constructor", "type", "macro"]))
                    .or(node.first())?;
                if head.is("constructor_invocation") {
                    return Some(head);
                }
                let list = field(&["arguments", "body"]).or([
                    "arguments",
                    "value_arguments",
                    "token_tree",
                ]
                .iter()
                .find_map(|kind| node.part(kind)));
                let mut arguments = self.arguments(list);
                arguments.extend(
                    node.field("block")
                        .or(node.part("annotated_lambda"))
                        .map(|block| self.term(block)),
                );
                steps.push(Step::Call(arguments));
                steps.extend(
                    name.filter(|_| receiver.is_some()).map(|name| Step::Member(self.word(name))),
                );
                Some(head)
            }
            "require_expression" | "require_once_expression" | "include_expression" => {
                steps.push(Step::Call(self.children(node)));
                node.child(0)
            }
            "qualified_name" if is_php => None,
            "attribute"
            | "member_expression"
            | "selector_expression"
            | "qualified_type"
            | "field_expression"
            | "scoped_identifier"
            | "scoped_type_identifier"
            | "field_access"
            | "method_reference"
            | "member_access_expression"
            | "qualified_name"
            | "scope_resolution"
            | "class_constant_access_expression"
            | "navigation_expression"
            | "nested_type_identifier" => {
                let (head, name) = (node.first()?, node.last()?);
                if head != name {
                    let name = if name.is("generic_name") { name.first()? } else { name };
                    steps.push(Step::Member(self.word(name)));
                }
                Some(head)
            }
            "subscript"
            | "subscript_expression"
            | "index_expression"
            | "element_reference"
            | "generic_type"
            | "generic_name"
            | "generic_function" => {
                let mut parts = node.parts().into_iter();
                let head = parts.next()?;
                let inner = parts.flat_map(|part| {
                    if part.kind().starts_with("type_") && part.named_child_count() > 0 {
                        part.parts()
                    } else {
                        vec![part]
                    }
                });
                steps.push(Step::Index(self.all(inner.collect())));
                Some(head)
            }
            "await_expression" | "try_expression" if !steps.is_empty() => node.first(),
            _ => None,
        }
    }

    fn arguments(&mut self, list: Option<Node>) -> Vec<Term> {
        match list {
            Some(tokens) if tokens.is("token_tree") => self.tokens(tokens),
            Some(one) if one.is("template_string") || one.is("generator_expression") => {
                vec![self.term(one)]
            }
            _ => self.children(list),
        }
    }

    /// The strings, paths and `name = "text"` among a macro's arguments.
    fn tokens(&mut self, tree: Node) -> Vec<Term> {
        let tokens = Vec::from_iter(tree.children(&mut tree.walk()));
        let inside = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
        let one = |tokens: &[Node]| match *tokens {
            [] => None,
            [only] => Some(self.term(only)),
            [key, sign, value] if sign.is("=") => {
                Some(Term::Pair(Term::Text(self.word(key)).into(), self.term(value).into()))
            }
            [first, ref rest @ ..]
                if rest.iter().all(|token| token.is("::") || token.is("identifier")) =>
            {
                let names = rest.iter().filter(|token| token.is_named());
                Some(Term::Chain(
                    self.term(first).into(),
                    names.map(|&name| Step::Member(self.word(name))).collect(),
                ))
            }
            _ => Some(Term::Unknown),
        };
        inside.split(|token| token.is(",")).filter_map(one).collect()
    }
}
