//! One page of an answer, as data and as the text that an agent reads.

mod page;

use graphflow_graph::{FileId, Role};
use graphflow_occurrences::{Leftover, Rank, Reason, Unread};
use graphflow_search::expand;
use graphflow_snapshot::learned::CoChange;
use graphflow_snapshot::{Result, Snapshot, count_tokens};
use graphflow_text::shorten;
use serde::Serialize;

use crate::Relation;
use crate::node::{Node, Place};

#[derive(Debug, Clone, Copy)]
pub struct Page {
    pub max_tokens: usize,
    /// The number of results to pass over.
    pub offset: usize,
    /// Whether a list's JSON also has the rows that its text has no room for.
    pub lists_all: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Grade {
    Asserted,
    /// Only the name matches.
    Possible,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Item {
    #[serde(flatten)]
    pub place: Place,
    pub line: u32,
    /// The line's source, or a signature. Source is read only for the page that is shown.
    pub code: String,
    pub grade: Grade,
    /// How it relates, where the relation alone does not say.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The framework's rule that made the edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The number of steps from the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<usize>,
    /// For a leftover: why it is not proven, and how likely it is to matter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<Rank>,
    #[serde(skip)]
    pub quote_from: Option<FileId>,
    #[serde(skip)]
    pub role: Role,
}

impl Item {
    /// A line inside `node`.
    pub fn site(snapshot: &Snapshot, node: &Node, line: u32) -> Result<Item> {
        let quote_from = node.files(snapshot).first().copied();
        Ok(Item { line, code: String::new(), quote_from, ..Item::definition(snapshot, node)? })
    }

    pub fn definition(snapshot: &Snapshot, node: &Node) -> Result<Item> {
        let (line, code) = if let Node::Symbol(symbol) = node {
            (symbol.line, symbol.signature.clone())
        } else {
            (1, String::new())
        };
        let (place, role) = (node.place(snapshot)?, node.role(snapshot)?);
        Ok(Item {
            place,
            line,
            code,
            grade: Grade::Asserted,
            note: String::new(),
            origin: None,
            depth: None,
            reason: None,
            rank: None,
            quote_from: None,
            role,
        })
    }

    pub fn noted(self, note: impl Into<String>) -> Item {
        Item { note: note.into(), ..self }
    }

    pub fn possible(self) -> Item {
        Item { grade: Grade::Possible, ..self }
    }
}

/// The results for one definition.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Group {
    #[serde(flatten)]
    pub place: Option<Place>,
    #[serde(skip)]
    pub title: String,
    /// On all pages.
    pub total: usize,
    /// Whether the walk stopped before its last step, having reached too much.
    pub is_cut: bool,
    pub results: Vec<Item>,
    /// For `impact`: the nearest test in each test file that reaches it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Item>,
    /// For `impact`: the routes that run it, nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<String>,
    /// For `impact`: files that commits often changed along with it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub co_changes: Vec<CoChange>,
    /// For `callers` and `references`: the leftovers that are unlikely to matter, and what could not be searched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unlikely: Vec<Leftover>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
}

impl Group {
    pub fn new(snapshot: &Snapshot, node: &Node, results: Vec<Item>) -> Result<Group> {
        let place = node.place(snapshot)?;
        let title = match node {
            Node::Symbol(_) => format!("{} ({}-{})", place.id, place.start_line, place.end_line),
            _ => place.id.clone(),
        };
        Ok(Group { place: Some(place), ..Group::titled(title, results) })
    }

    pub fn titled(title: String, results: Vec<Item>) -> Group {
        Group {
            place: None,
            title,
            total: 0,
            is_cut: false,
            results,
            tests: Vec::new(),
            routes: Vec::new(),
            co_changes: Vec::new(),
            unlikely: Vec::new(),
            unread: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Found,
    Ambiguous,
    NotFound,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    relation: Relation,
    target: String,
    status: Status,
    pub(crate) definitions: Vec<Group>,
    suggestions: Vec<String>,
    next_offset: Option<usize>,
    pub text: String,
    tokens: usize,
}

impl Answer {
    pub(crate) fn new(relation: Relation, target: String) -> Answer {
        let (definitions, suggestions, text) = Default::default();
        Answer {
            relation,
            target: shorten(&target, 200),
            status: Status::Found,
            definitions,
            suggestions,
            next_offset: None,
            text,
            tokens: 0,
        }
    }

    pub fn is_missing(&self) -> bool {
        self.status == Status::NotFound
    }

    /// With a text from outside the index.
    pub fn found_as(self, text: String, page: Page) -> Answer {
        Answer { status: Status::Found, suggestions: Vec::new(), ..self }.with_text(text, page)
    }

    pub(crate) fn set_ambiguous(&mut self, is_ambiguous: bool) {
        self.status = if is_ambiguous { Status::Ambiguous } else { Status::Found };
    }

    pub(crate) fn not_found(self, target: &str, suggestions: Vec<String>, page: Page) -> Answer {
        let advice = match &suggestions[..] {
            [] if target.contains(" /") => {
                "`routes` lists the known routes, and what could not be followed.".to_owned()
            }
            [] => "Give a name, `Owner.name`, a path or `path:line`.".to_owned(),
            near => format!("Did you mean: {}?", near.join(", ")),
        };
        let text = format!("`{}` was not found. {advice}", shorten(target, 100));
        Answer { status: Status::NotFound, suggestions, ..self }.with_text(text, page)
    }

    pub(crate) fn candidates(
        mut self,
        snapshot: &Snapshot,
        target: &str,
        nodes: &[Node],
        page: Page,
    ) -> Result<Answer> {
        self.status = Status::Ambiguous;
        let items =
            nodes.iter().map(|node| Item::definition(snapshot, node)).collect::<Result<_>>()?;
        let title = format!("`{target}` is ambiguous; ask again with `path#name`");
        self.page(snapshot, vec![Group::titled(title, items)], page)
    }

    pub(crate) fn source(
        self,
        snapshot: &Snapshot,
        anchors: &[String],
        page: Page,
    ) -> Result<Answer> {
        Ok(self.with_text(expand(snapshot, anchors, page.max_tokens)?.text, page))
    }

    fn with_text(self, text: String, page: Page) -> Answer {
        let mut text = text.trim_matches('\n');
        while count_tokens(text) > page.max_tokens {
            text = text.rsplit_once('\n').map_or("", |(kept, _)| kept);
        }
        Answer { tokens: count_tokens(text), text: text.to_owned(), ..self }
    }
}
