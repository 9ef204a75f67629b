//! Functions and classes, with their decorators.

use std::sync::Arc;

use graphflow_graph::Family;
use tree_sitter::Node;

use super::{Assignment, Definition, Lowering, Parameter, Term, Word};
use crate::extract::NodeExt;

impl Lowering<'_> {
    pub(super) fn definition(&mut self, node: Node) -> Option<Term> {
        let is_class = match node.kind() {
            "decorated_definition" => return self.definition(node.field("definition")?),
            "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "class"
            | "module"
            | "interface_declaration"
            | "record_declaration"
            | "object_declaration"
            | "trait_declaration"
            | "type_spec" => true,
            "block" if self.family != Family::Ruby => return None,
            "function_definition"
            | "function_declaration"
            | "function_expression"
            | "arrow_function"
            | "method_definition"
            | "method_declaration"
            | "constructor_declaration"
            | "func_literal"
            | "function_item"
            | "closure_expression"
            | "lambda"
            | "lambda_expression"
            | "lambda_literal"
            | "anonymous_function"
            | "local_function_statement"
            | "method"
            | "singleton_method"
            | "block"
            | "do_block" => false,
            _ => return None,
        };
        node.is_named().then_some(())?;
        let written = node.field("name").map(|name| name.field("name").unwrap_or(name));
        let name = written.map_or(
            Word { text: String::new(), at: node.start_byte() as u32, line: node.line() },
            |name| self.word(name),
        );
        let body =
            node.field("body").or(["class_body", "function_body", "arrow_expression_clause"]
                .iter()
                .find_map(|kind| node.part(kind)));
        let definition = Definition {
            end_line: node.end_line(),
            is_class,
            decorators: self.decorators(node),
            bases: self.all(bases(node)),
            parameters: self.parameters(node),
            body: if node.is("lambda_literal") {
                Term::Block(self.children(node))
            } else {
                self.term(body)
            },
            name: name.clone(),
        };
        let value = Arc::new(Term::Definition(definition.into()));
        let is_export = name.text.is_empty() || node.parent().has("default");
        if is_export && node.parent().is("export_statement") {
            self.program.named.push((name.line, "default".to_owned(), value.clone()));
        }
        if name.text.is_empty() {
            return Some(Arc::try_unwrap(value).unwrap_or_else(|value| named(name, value)));
        }
        self.program.named.push((name.line, name.text.clone(), value.clone()));
        let is_entry = node.parent().is("object");
        Some(if is_entry { Term::Pair(Term::Text(name).into(), value) } else { named(name, value) })
    }

    fn decorators(&mut self, node: Node) -> Vec<Term> {
        let is_beside = |before: &Node| {
            before.is("attribute_item") || before.is("decorator") || before.is_extra()
        };
        let has_siblings = matches!(self.family, Family::Rust | Family::Python | Family::Script);
        let before =
            std::iter::successors(Some(node).filter(|_| has_siblings), Node::prev_named_sibling)
                .skip(1)
                .take_while(is_beside);
        let mut pending = Vec::from_iter(node.parts().into_iter().rev().chain(before));
        let mut found = Vec::new();
        while let Some(part) = pending.pop() {
            match part.kind() {
                "modifiers"
                | "parameter_modifiers"
                | "attribute_list"
                | "attribute_group"
                | "attribute_item" => pending.extend(part.parts().into_iter().rev()),
                "decorator" => found.push(self.term(part.first())),
                "attribute" if self.family == Family::Python => {}
                "annotation" | "marker_annotation" | "attribute" => found.push(self.term(part)),
                _ => {}
            }
        }
        found
    }

    fn parameters(&mut self, node: Node) -> Vec<Parameter> {
        let list = node
            .field("parameters")
            .or(node.field("parameter"))
            .or(node.part("function_value_parameters"));
        let is_single = list.is("identifier") || list.is("implicit_parameter");
        let mut parameters = Vec::new();
        for part in if is_single { Vec::from_iter(list) } else { list.parts() } {
            if matches!(
                part.kind(),
                "self_parameter" | "keyword_separator" | "positional_separator" | "attribute_item"
            ) {
                continue;
            }
            let mut names = part.fields("name");
            names.extend(names.is_empty().then(|| {
                part.field("pattern").or(part.field("left")).or(part.first()).unwrap_or(part)
            }));
            for name in names {
                parameters.push(Parameter {
                    name: self.word(name),
                    ty: self.term(part.field("type")),
                    default: self.term(
                        ["value", "default_value", "right"]
                            .iter()
                            .find_map(|field| part.field(field)),
                    ),
                    decorators: self.decorators(part),
                });
            }
        }
        let has_receiver =
            parameters.first().is_some_and(|first| ["self", "cls"].contains(&&*first.name.text));
        parameters.drain(..usize::from(has_receiver && self.family == Family::Python));
        parameters
    }
}

fn named(name: Word, value: Arc<Term>) -> Term {
    Term::Assign(Box::new(Assignment {
        target: Term::Name(name),
        ty: Term::Unknown,
        value,
        appends: false,
    }))
}

fn bases(node: Node) -> Vec<Node> {
    let lists = [
        node.field("superclasses"),
        node.field("superclass"),
        node.field("interfaces").first(),
        node.part("class_heritage")
            .map(|heritage| heritage.part("extends_clause").unwrap_or(heritage)),
        node.part("base_list"),
        node.part("base_clause"),
    ];
    let fields = node.field("type").filter(|ty| ty.is("struct_type")).first().parts();
    let embedded = fields.into_iter().filter(|field| field.field("name").is_none());
    let types =
        embedded.chain(node.field("receiver").parts()).filter_map(|field| field.field("type"));
    let delegations =
        node.part("delegation_specifiers").parts().into_iter().filter_map(NodeExt::last);
    let in_kotlin = delegations.map(|base| base.part("user_type").unwrap_or(base));
    lists.into_iter().flat_map(NodeExt::parts).chain(types).chain(in_kotlin).collect()
}
