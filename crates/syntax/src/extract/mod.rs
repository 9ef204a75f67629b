//! Walks a syntax tree without recursion, and lets a language's reader say what each node means.
//!
//! A reader never descends. It asks for a child's expression, gets an id at once, and the child
//! is queued to fill that id in later. So no input, however deep, can overflow the stack.

mod compact;
mod definitions;
mod draft;
mod expressions;
mod functions;
mod idioms;
mod locals;
mod node;
mod scopes;
mod sites;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use graphflow_graph::EdgeKind;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point, Range, Tree, TreeCursor};

use crate::facts::{DefId, Expr, ExprId, NameId, ScopeId};
use crate::{Input, Parsed, Problem, secrets};
pub(crate) use draft::{Draft, Outline};
pub(crate) use functions::Signature;
pub(crate) use locals::{Bind, Pattern};
pub(crate) use node::NodeExt;

pub(crate) const MAX_SCOPE_DEPTH: u16 = 200;
/// Ends a reader that goes round in circles, or reads nested nodes twice at each level.
const MAX_READS_PER_NODE: usize = 8;
const MAX_PARSE_TIME: Duration = Duration::from_secs(10);
/// Code embedded in code, such as a macro's arguments, is parsed again once per level.
const MAX_EMBEDDING_DEPTH: usize = 8;

/// What a reader returns for a node that has no value and whose children it has dealt with.
pub(crate) const DONE: Option<Expr> = Some(Expr::Unknown);

pub(crate) struct Grammar {
    pub language: tree_sitter::Language,
    pub reader: &'static Reader,
}

pub(crate) struct Reader {
    /// Reads one node. With `None`, and nothing queued, its children are read in turn.
    pub read: for<'t> fn(&mut Extractor<'t>, Node<'t>) -> Option<Expr>,
    /// Reads one node of an assignment's target, a parameter or a `match` arm.
    pub read_pattern: for<'t> fn(&mut Extractor<'t>, Node<'t>, Pattern) -> Option<Expr>,
    /// Gives the text with what the grammar cannot read blanked out, and every position kept.
    pub prepare: fn(&str) -> Cow<'_, str>,
    /// Joins the parts of a qualified name.
    pub separator: &'static str,
    /// Whether a local hides outer names even before it is assigned.
    pub hoists: bool,
    /// Whether a call's arguments can decide which function it goes to.
    pub overloads: bool,
    /// Whether a value can leave out its type where one is expected, as in `new()` or `.init()`.
    pub infers_from_context: bool,
    /// Whether a definition's documentation is inside it, so that comments above it are not.
    pub docstrings: bool,
    /// Whether the grammar lets an indented body run on over the comments after it.
    pub indented: bool,
}

impl Reader {
    /// For block-scoped languages whose patterns are only ever one name.
    pub const PLAIN: Reader = Reader {
        read: |_, _| None,
        read_pattern: |x, node, pattern| x.bind(node, pattern),
        prepare: |text| Cow::Borrowed(text),
        separator: ".",
        hoists: false,
        overloads: false,
        infers_from_context: false,
        docstrings: false,
        indented: false,
    };
}

/// Where a node stands. Children inherit it as it is when they are queued.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Place {
    /// Where names are looked up.
    pub scope: ScopeId,
    /// Where names are defined.
    pub home: ScopeId,
    /// The innermost function's own scope.
    pub function: Option<ScopeId>,
    /// The innermost definition.
    pub owner: Option<DefId>,
    /// The type or extension that `this` means.
    pub class: Option<DefId>,
    /// What the innermost method calls its receiver, where that is its choice.
    pub receiver: Option<NameId>,
    /// Collects returned values, when the function declares no return type.
    pub returns: Option<ExprId>,
    /// What a returned value must fit, if keys are being resolved.
    pub expected_result: ExprId,
    /// What `this` is where no class says, as in an object literal's method.
    pub this: ExprId,
    /// What a shorthand with no receiver of its own refers to: `.b` in `a?.b`, or `$0`.
    pub subject: ExprId,
    pub in_type: bool,
    /// Whether `this` is the class rather than an instance.
    pub is_static: bool,
    /// Whether definitions are also bound in the file's exports.
    pub exported: bool,
    /// Whether definitions are kept from the rest of the package.
    pub file_local: bool,
    /// Whether this is the value of `module.exports`, whose keys are exports.
    pub is_exports: bool,
    depth: u16,
}

/// What the parent wants of one node. Children do not inherit it.
#[derive(Debug, Clone, Copy)]
struct Request {
    slot: Option<ExprId>,
    edge: EdgeKind,
    /// The declared type that the value must have, which gives a lambda its parameter types.
    expected: ExprId,
    pattern: Option<Pattern>,
}

impl Request {
    const PLAIN: Request = Request {
        slot: None,
        edge: EdgeKind::References,
        expected: ExprId::UNKNOWN,
        pattern: None,
    };
}

struct Task<N> {
    node: N,
    place: Place,
    request: Request,
}

pub(crate) struct Extractor<'t> {
    pub path: &'t str,
    pub place: Place,
    pub draft: &'t mut Draft,
    source: &'t str,
    request: Request,
    tasks: Vec<Task<Node<'t>>>,
    embedded: &'t mut Vec<Task<Range>>,
    cursor: TreeCursor<'t>,
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

pub(crate) fn extract(grammar: &Grammar, input: Input) -> Parsed {
    extract_ranges(grammar, input, &[], Markup::default())
}

/// The code in a component's markup.
#[derive(Default)]
pub(crate) struct Markup {
    /// Those that are no tags have a byte to spare at each end, for brackets.
    pub expressions: Vec<(Range, EdgeKind)>,
    /// The variables that the markup declares, anywhere in it.
    pub locals: Vec<String>,
}

pub(crate) fn parse_once(
    language: tree_sitter::Language,
    text: &str,
    ranges: &[Range],
) -> Option<Tree> {
    parse(
        &Grammar { language, reader: &Reader::PLAIN },
        text,
        ranges,
        Instant::now() + MAX_PARSE_TIME,
    )
}

/// Reads only `ranges` of `text`, or all of it if there are none.
pub(crate) fn extract_ranges(
    grammar: &Grammar,
    Input { path, text, is_detailed, language }: Input,
    ranges: &[Range],
    markup: Markup,
) -> Parsed {
    let deadline = Instant::now() + MAX_PARSE_TIME;
    let too_slow = || Parsed::plain(path, text, Some(Problem::TooSlow));
    let prepared = (grammar.reader.prepare)(text);
    let Some(tree) = parse(grammar, &prepared, ranges, deadline) else { return too_slow() };
    // The tree is that of the real text, and all that is read from it comes from the blanked one.
    let secrets = secrets::in_tree(path, language, [text, &prepared], tree.root_node(), ranges);
    let text = &*secrets::blank(text, &secrets);
    let mut draft = Draft::new(grammar.reader);
    draft.problem = tree.root_node().first_error_line().map(Problem::Syntax);
    draft.sites = is_detailed.then(Default::default);
    let (mut embedded, mut trees) = (Vec::new(), Vec::new());
    let root = Task { node: tree.root_node(), place: Place::default(), request: Request::PLAIN };
    Extractor::run(path, text, &mut draft, &mut embedded, root);

    let has_more = !embedded.is_empty() || !markup.expressions.is_empty();
    // The closing semicolon makes an embedded expression a whole statement.
    let mut source = if has_more { format!("{text}\n;") } else { String::new() };
    let mut place = Place::default();
    if !markup.locals.is_empty() {
        place.scope = draft.add_scope(Some(ScopeId::FILE));
        markup.locals.iter().for_each(|name| draft.add_unknown_local(place.scope, name));
    }
    for (range, edge) in markup.expressions {
        if edge != EdgeKind::Calls {
            source.replace_range(range.start_byte..=range.start_byte, "(");
            source.replace_range(range.end_byte - 1..range.end_byte, ")");
        }
        embedded.push(Task { node: range, place, request: Request { edge, ..Request::PLAIN } });
    }
    let row = source.matches('\n').count();
    let semicolon = Range {
        start_byte: text.len() + 1,
        end_byte: text.len() + 2,
        start_point: Point::new(row, 0),
        end_point: Point::new(row, 1),
    };
    for _ in 0..MAX_EMBEDDING_DEPTH {
        for Task { node: range, place, request } in std::mem::take(&mut embedded) {
            let Some(tree) = parse(grammar, &source, &[range, semicolon], deadline) else {
                return too_slow();
            };
            let node = tree.root_node().sole_expression().unwrap_or(tree.root_node());
            Extractor::run(path, &source, &mut draft, &mut embedded, Task { node, place, request });
            trees.extend(is_detailed.then_some(tree));
        }
    }
    let mut parsed = Parsed { secrets, ..draft.finish(text) };
    if let Some(document) = &mut parsed.document {
        document.trees = [tree].into_iter().chain(trees).collect();
        document.scripts = ranges.iter().map(|range| range.start_byte..range.end_byte).collect();
    }
    parsed
}

fn parse(grammar: &Grammar, text: &str, ranges: &[Range], deadline: Instant) -> Option<Tree> {
    PARSER.with_borrow_mut(|parser| {
        // Setting the language also clears whatever an aborted parse left behind.
        parser.set_language(&grammar.language).expect("the grammar fits this tree-sitter");
        parser.set_included_ranges(ranges).ok()?;
        let mut watch = |_: &ParseState| {
            if Instant::now() < deadline {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let options = ParseOptions::new().progress_callback(&mut watch);
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    })
}

impl<'t> Extractor<'t> {
    fn run(
        path: &'t str,
        source: &'t str,
        draft: &'t mut Draft,
        embedded: &'t mut Vec<Task<Range>>,
        root: Task<Node<'t>>,
    ) {
        let (place, request, cursor) = (root.place, root.request, root.node.walk());
        let mut steps = 0..MAX_READS_PER_NODE * root.node.descendant_count();
        let mut x =
            Extractor { path, place, draft, source, request, tasks: vec![root], embedded, cursor };
        while let Some(Task { node, place, request }) = x.tasks.pop() {
            if steps.next().is_none() {
                x.draft.problem = Some(Problem::Internal);
                break;
            } else if place.depth > MAX_SCOPE_DEPTH {
                x.draft.problem.get_or_insert(Problem::TooDeep(node.line()));
                continue;
            }
            (x.place, x.request) = (place, request);
            let queued = x.tasks.len();
            x.read(node, queued);
            // The stack pops the last first, and nodes must be read in source order.
            x.tasks[queued..].reverse();
        }
    }

    fn read(&mut self, node: Node<'t>, queued: usize) {
        let reader = self.draft.reader;
        let expr = match self.request.pattern {
            _ if node.is_extra() && !node.is_error() => return self.note_comment(node),
            Some(pattern) => (reader.read_pattern)(self, node, pattern),
            None => (reader.read)(self, node),
        };
        match (expr, self.request.slot) {
            (None, _) if self.tasks.len() == queued => {
                let pattern = self.request.pattern.map(|pattern| pattern.of(ExprId::UNKNOWN));
                self.queue_children(node, Request { pattern, ..Request::PLAIN });
            }
            (Some(expr), Some(slot)) => self.draft.facts.exprs[slot.index()] = expr,
            _ => {}
        }
    }

    fn queue(&mut self, node: Node<'t>, request: Request) {
        self.tasks.push(Task { node, place: self.place, request });
    }

    fn queue_children(&mut self, node: Node<'t>, request: Request) {
        if node.named_child_count() > 0 {
            let place = self.place;
            let children = node.named_children(&mut self.cursor);
            self.tasks.extend(children.map(|node| Task { node, place, request }));
        }
    }

    /// Queues `node` and returns the id that its expression will have.
    fn request(&mut self, node: Option<Node<'t>>, request: Request) -> ExprId {
        let Some(node) = node else { return ExprId::UNKNOWN };
        let slot = self.add(Expr::Unknown);
        self.queue(node, Request { slot: Some(slot), ..request });
        slot
    }

    pub fn text(&self, node: Node) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Reads `node` for the definitions and uses in it.
    pub fn visit(&mut self, node: impl Into<Option<Node<'t>>>) {
        if let Some(node) = node.into() {
            self.queue(node, Request::PLAIN);
        }
    }

    pub fn visit_children(&mut self, node: impl Into<Option<Node<'t>>>) -> Option<Expr> {
        if let Some(node) = node.into() {
            self.queue_children(node, Request::PLAIN);
        }
        DONE
    }

    /// The current node means whatever `node` does.
    pub fn forward(&mut self, node: impl Into<Option<Node<'t>>>) -> Option<Expr> {
        self.queue(node.into()?, self.request);
        DONE
    }

    /// Parses `range`, which the grammar left as text or tokens, as code.
    pub fn embedded(&mut self, range: Range) -> ExprId {
        let slot = self.add(Expr::Unknown);
        let request = Request { slot: Some(slot), ..Request::PLAIN };
        self.embedded.push(Task { node: range, place: self.place, request });
        slot
    }
}
