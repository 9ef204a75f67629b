//! Kotlin.

mod declarations;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::kit::*;
use crate::facts::{NULL, RECEIVER};
use declarations::declaration;

pub(crate) const READER: Reader =
    Reader { read, read_pattern, prepare, overloads: true, ..Reader::PLAIN };

const RECEIVER_NAME: &str = "(receiver)";
const TYPES: [&str; 5] =
    ["user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type"];

/// The grammar ends a class at a line break before its `constructor(`, so the bracket moves up.
fn prepare(text: &str) -> Cow<'_, str> {
    static SPLIT: LazyLock<Regex> = LazyLock::new(|| {
        let modifiers =
            r"(?:\s*(?:@[\w.]+(?:\([^()\n]*\))?|private|internal|protected|public|actual))*";
        Regex::new(&format!(r"(\bclass \w+(?:<[^\n]*>)?)\r?\n{modifiers}\s*constructor\("))
            .expect("it is valid")
    });
    SPLIT.replace_all(text, |found: &Captures| {
        let rest = found[0]
            .bytes()
            .skip(found[1].len())
            .map(|byte| if byte == b'\n' { '\n' } else { ' ' });
        format!(
            "{}({}",
            &found[1],
            String::from_iter(rest.take(found[0].len() - found[1].len() - 1))
        )
    })
}

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" => match x.text(node) {
            "null" => x.literal(NULL, &[]),
            "true" | "false" => x.literal("Boolean", &[]),
            _ => x.name(node),
        },
        "navigation_expression" if x.text(node.last()?) == "class" => {
            x.visit(node.first());
            x.literal("KClass", &[])
        }
        "navigation_expression" => x.member(node.first(), node.last()),
        "call_expression" => {
            // `f(a) { … }` is one call, which the grammar writes as a call of a call.
            let inner = node
                .first()
                .filter(|inner| inner.is("call_expression") && !node.has("value_arguments"));
            let call = inner.unwrap_or(node);
            let args = call
                .part("value_arguments")
                .parts()
                .into_iter()
                .chain(node.part("annotated_lambda"));
            let args: Vec<Node> = args.collect();
            scope_function(x, call.first()?, &args).or_else(|| {
                let callee = x.callee(call.first());
                let callee = match x.types(call.part("type_arguments").parts()) {
                    types if types.is_empty() => callee,
                    args => x.add(Expr::Index { of: callee, args }),
                };
                x.call_with(callee, args)
            })
        }
        "infix_expression" => {
            let [receiver, name, argument] = node.parts()[..] else { return None };
            let callee = x.method(Some(receiver), name);
            x.call_with(callee, vec![argument])
        }
        "user_type" => {
            let names = node.parts().into_iter().filter(|part| part.is("identifier")).collect();
            x.qualified_type(names, node.part("type_arguments").parts())
        }
        "function_type" => {
            let params = node
                .part("function_type_parameters")
                .parts()
                .into_iter()
                .map(|param| type_in(param).unwrap_or(param));
            let mut function = x.function_type(params.collect(), node.last())?;
            if let Expr::Function { rest, .. } = &mut function {
                *rest = x.instance(node.first().filter(|first| TYPES.contains(&first.kind())));
            }
            Some(function)
        }
        "value_argument" => x.argument(node.first().filter(|_| node.has("=")), node.last()),
        "unary_expression" if node.has("!!") => x.forward(node.first()),
        "if_expression" => conditional(x, node),
        "when_expression" => when(x, node),
        "binary_expression" if node.has("&&") => {
            x.open_branch();
            narrow(x, node.field("left")?, false);
            x.visit_children(node).and(x.literal("Boolean", &[]))
        }
        "character_literal" => x.literal("Char", &[]),
        "nullable_type"
        | "parenthesized_type"
        | "parenthesized_expression"
        | "type_projection"
        | "spread_expression"
        | "annotated_lambda"
        | "function_body"
        | "unary_expression" => x.forward(node.last()),
        "index_expression" => x.index(node.first(), node.parts().split_off(1)),
        "as_expression" => x.cast(node.field("left"), node.field("right")),
        "binary_expression" if node.has("?:") => x.union(node.parts()),
        "this_expression" => match node.first() {
            // `this@Name` is that of a class or of an extension function.
            Some(label) => {
                let mut owners =
                    std::iter::successors(x.place.owner, |&def| x.draft.facts[def].parent);
                let named =
                    owners.find(|&def| &x.draft.facts[x.draft.facts[def].name] == x.text(label))?;
                Some(Expr::This(if x.def(named).kind.is_type() {
                    named
                } else {
                    x.def(named).parent?
                }))
            }
            None => x.this(),
        },
        "super_expression" => x.parent(),
        "string_literal" | "multiline_string_literal" => {
            x.visit_children(node).and(x.literal("String", &[]))
        }
        "number_literal" => x.literal("Int", &[]),
        "block" => x.block(node),
        "binary_expression" if node.has("+") && node.first().is("string_literal") => {
            x.visit_children(node).and(x.literal("String", &[]))
        }
        "catch_block" => {
            x.open_block();
            x.declare_local(node.part("identifier"), type_in(node), None);
            x.visit(node.part("block"));
            DONE
        }
        "for_statement" => {
            let [.., variable, collection, body] = node.parts()[..] else { return None };
            x.for_each(Some(variable), type_in(variable), Some(collection), Some(body))
        }
        "lambda_literal" => lambda(x, node),
        "return_expression" => x.give_back(node.last()),
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "multi_variable_declaration" => x.tuple_pattern(node.parts(), pattern),
        "variable_declaration" => x.pattern(node.part("identifier"), pattern),
        _ => x.bind(node, pattern),
    }
}

fn type_in(node: Node) -> Option<Node> {
    node.parts().into_iter().rfind(|part| TYPES.contains(&part.kind()))
}

/// What follows the `=` in `node`.
fn initial(node: Node) -> Option<Node> {
    node.part("=")?.next_named_sibling()
}

/// `value.apply { … }` and its kin, whose block gets the value as `this` or as `it`.
fn scope_function<'t>(x: &mut Extractor<'t>, callee: Node<'t>, args: &[Node<'t>]) -> Option<Expr> {
    let (name, subject, block) = match *args {
        [subject, block] if x.text(callee) == "with" => ("with", Some(subject), block),
        [block] if callee.is("navigation_expression") => {
            (x.text(callee.last()?), callee.first(), block)
        }
        [block] => (x.text(callee), None, block),
        _ => return None,
    };
    ["with", "run", "apply", "let", "also", "use", "takeIf", "takeUnless"]
        .contains(&name)
        .then_some(())?;
    // A method of the project can have such a name too, but seldom takes only a lambda.
    block.is("annotated_lambda").then_some(())?;
    let subject = match subject {
        Some(subject) => x.value(subject),
        None => x.this().map(|this| x.add(this))?,
    };
    let mut signature = Signature::default();
    if !matches!(name, "with" | "run" | "apply") {
        signature.push(subject, false);
    } else if callee.is("navigation_expression") || name == "with" {
        open_receiver(x, subject, callee);
    }
    let expected = x.close_function(signature, ExprId::UNKNOWN, None);
    let expected = x.add(expected);
    let block = x.expecting(block, expected);
    Some(if matches!(name, "apply" | "also" | "takeIf" | "takeUnless") {
        Expr::Value(subject)
    } else {
        Expr::Call { callee: block, args: [].into() }
    })
}

/// Makes `value` what `this` is, and its members need no receiver.
fn open_receiver(x: &mut Extractor, value: ExprId, at: Node) {
    let (owner, function) = (x.place.owner, x.place.function);
    x.open_block();
    let receiver = x.define_hidden(SymbolKind::Extension, RECEIVER_NAME, at);
    x.def(receiver).value = x.add(Expr::TypeOf(value));
    x.open_implicit_members(receiver);
    (x.place.owner, x.place.function) = (owner, function);
}

/// After `value is Type`, or where `value !is Type` has left, the value is of that type.
fn narrow<'t>(x: &mut Extractor<'t>, mut condition: Node<'t>, is_negated: bool) -> Option<()> {
    if condition.has(if is_negated { "||" } else { "&&" }) {
        condition = condition.field("left")?;
    }
    if condition.has(if is_negated { "!is" } else { "is" }) {
        smart_cast(x, condition.field("left")?, condition.field("right")?);
    }
    Some(())
}

fn smart_cast<'t>(x: &mut Extractor<'t>, value: Node<'t>, ty: Node<'t>) {
    let narrowed = x.instance(ty);
    if value.is("this_expression") {
        open_receiver(x, narrowed, value);
    } else if value.is("identifier") {
        x.bind(value, Pattern::new(narrowed, Bind::Narrowed, ty.end_byte()));
    }
}

fn conditional<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (outer, condition, mut branches) =
        (x.place, node.field("condition")?, node.parts().into_iter().skip(1));
    x.visit(condition);
    x.open_branch();
    narrow(x, condition, false);
    let then = branches.next();
    let value = x.expecting(then, x.expected());
    x.place = outer;
    if x.leaves(if then.is("block") { then.last() } else { then }) {
        narrow(x, condition, true);
    }
    Some(Expr::Union([value, x.expecting(branches.next(), x.expected())].into()))
}

fn when<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    x.open_block();
    let subject = node.part("when_subject");
    let variable = subject.part("variable_declaration");
    x.declare_local(variable, None, subject.last());
    let (outer, mut values) = (x.place, Vec::new());
    for entry in node.parts().into_iter().filter(|part| part.is("when_entry")) {
        let conditions = entry.fields("condition");
        conditions.iter().for_each(|&condition| x.visit(condition));
        x.open_branch();
        match (&conditions[..], variable.first().or(subject.last())) {
            (&[test], Some(subject)) if test.has("is") => smart_cast(x, subject, test.last()?),
            (&[condition], None) => _ = narrow(x, condition, false),
            _ => {}
        }
        values.push(x.expecting(entry.last(), x.expected()));
        x.place = outer;
    }
    values.truncate(8);
    Some(Expr::Union(values.into()))
}

fn lambda<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    if x.expected() != ExprId::UNKNOWN {
        let (passed, this) = (x.passed_parameter(RECEIVER.into()), x.this()?);
        let outer = x.add(this);
        let receiver = x.add(Expr::Either(passed, outer));
        open_receiver(x, receiver, node);
    }
    let mut signature = x.open_function(None);
    let params = node.part("lambda_parameters");
    signature.variadic = params.is_none();
    for param in params.parts() {
        x.parameter(&mut signature, Some(param), type_in(param), None);
    }
    if params.is_none() {
        let passed = x.passed_parameter(0);
        x.local("it", Pattern::new(passed, Bind::Local, 0));
    }
    let mut statements = node.parts().split_off(usize::from(params.is_some()));
    let last = statements.pop();
    statements.into_iter().for_each(|statement| x.visit(statement));
    Some(x.close_function(signature, ExprId::UNKNOWN, last))
}
