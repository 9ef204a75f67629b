//! A file as calls, strings, decorators and assignments, the same in every language. It is what
//! the rules for frameworks read, and it is made only for the files that they ask for.

mod definitions;
mod expressions;
mod literals;

use std::sync::Arc;

use graphflow_graph::{Family, Language};

use crate::{Parser, extract, languages::component};

/// Code that is nested deeper is left out. Chains of calls do not count, since they are flat.
const MAX_DEPTH: u8 = 60;

#[derive(Debug, Default)]
pub struct Program {
    pub body: Vec<Term>,
    /// Each function, class and assigned value, by the line of its name and that name.
    pub named: Vec<(u32, String, Arc<Term>)>,
    /// Whether some code was nested too deep.
    pub is_cut: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Word {
    pub text: String,
    pub at: u32,
    pub line: u32,
}

#[derive(Debug, Default)]
pub enum Term {
    #[default]
    Unknown,
    Text(Word),
    Name(Word),
    /// An interpolated string, or a sum.
    Concat(Vec<Term>),
    Chain(Box<Term>, Vec<Step>),
    /// A list, or a map if its items are pairs.
    List(Vec<Term>),
    /// An entry of a map, or a named argument.
    Pair(Box<Term>, Arc<Term>),
    Spread(Box<Term>),
    /// Whichever of them is known.
    Either(Vec<Term>),
    Assign(Box<Assignment>),
    Definition(Box<Definition>),
    /// The variable, the collection and the body.
    Loop(Box<[Term; 3]>),
    Return(Box<Term>),
    /// Its value is that of the last.
    Block(Vec<Term>),
}

#[derive(Debug)]
pub enum Step {
    Member(Word),
    Call(Vec<Term>),
    /// A subscript, or type arguments.
    Index(Vec<Term>),
}

#[derive(Debug)]
pub struct Assignment {
    pub target: Term,
    pub ty: Term,
    pub value: Arc<Term>,
    /// Whether it is a `+=`.
    pub appends: bool,
}

/// A function or a class.
#[derive(Debug, Default)]
pub struct Definition {
    /// With no text if it has no name.
    pub name: Word,
    pub end_line: u32,
    pub is_class: bool,
    /// Decorators, annotations or attributes.
    pub decorators: Vec<Term>,
    /// With a Go method's receiver, or a struct's embedded types.
    pub bases: Vec<Term>,
    pub parameters: Vec<Parameter>,
    pub body: Term,
}

#[derive(Debug, Default)]
pub struct Parameter {
    pub name: Word,
    pub ty: Term,
    pub default: Term,
    pub decorators: Vec<Term>,
}

impl Term {
    /// Whether it is the body of a class, one of whose members has this decorator.
    pub fn mentions_decorator(&self, name: &str) -> bool {
        let Term::Block(members) = self else { return false };
        members.iter().any(|member| {
            matches!(member, Term::Assign(assignment) if matches!(&*assignment.value, Term::Definition(definition) if definition.decorators.iter().any(|one| one.last_name() == name)))
        })
    }

    /// The last name that it spells.
    pub fn last_name(&self) -> &str {
        match self {
            Term::Name(word) => &word.text,
            Term::Chain(head, steps) => {
                let members = steps.iter().rev().filter_map(|step| {
                    if let Step::Member(word) = step { Some(word.text.as_str()) } else { None }
                });
                members.chain([head.last_name()]).next().unwrap_or_default()
            }
            _ => "",
        }
    }
}

impl Program {
    /// Empty for a file that is not code.
    pub fn of(path: &str, text: &str) -> Program {
        let language = Language::of_file(path, text);
        let (grammar, ranges) = match Parser::of(path, language).and_then(|parser| parser.grammar) {
            Some(grammar) => (grammar(), Vec::new()),
            None => match component::scripts(path, text) {
                Some(scripts) => scripts,
                None => return Program::default(),
            },
        };
        let (Some(tree), Some(family)) =
            (extract::parse_once(grammar, text, &ranges), language.family())
        else {
            return Program::default();
        };
        let mut lowering = Lowering { text, family, depth: 0, program: Program::default() };
        let body = lowering.children(tree.root_node());
        Program { body, ..lowering.program }
    }

    pub fn find(&self, line: u32, name: &str) -> Option<&Term> {
        self.named
            .iter()
            .find(|(own, word, _)| *own == line && word == name)
            .map(|(.., term)| &**term)
    }
}

struct Lowering<'t> {
    text: &'t str,
    family: Family,
    depth: u8,
    program: Program,
}
