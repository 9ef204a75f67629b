//! One page of an answer, as data and as the text that an agent reads.

use std::fmt::Write;

use graphflow_context::past::Companion;
use graphflow_context::{Result, View, count_tokens, expand};
use graphflow_graph::{FileId, Role};
use graphflow_text::shorten;
use serde::Serialize;

use crate::Relation;
use crate::node::{Node, Place};

const MAX_CODE_CHARS: usize = 140;
const MAX_TEST_FILES: usize = 6;
/// Kept free for the line that says how to get the next page.
const NEXT_TOKENS: usize = 24;

#[derive(Debug, Clone, Copy)]
pub struct Page {
    pub max_tokens: usize,
    /// The number of results to pass over.
    pub offset: usize,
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
    /// The number of steps from the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<usize>,
    #[serde(skip)]
    pub quote_from: Option<FileId>,
    #[serde(skip)]
    pub role: Role,
}

impl Item {
    /// A line inside `node`.
    pub fn site(view: &View, node: &Node, line: u32) -> Result<Item> {
        let quote_from = node.files(view).first().copied();
        Ok(Item { line, code: String::new(), quote_from, ..Item::definition(view, node)? })
    }

    pub fn definition(view: &View, node: &Node) -> Result<Item> {
        let (line, code) = if let Node::Symbol(symbol) = node {
            (symbol.line, symbol.signature.clone())
        } else {
            (1, String::new())
        };
        let (place, role) = (node.place(view)?, node.role(view)?);
        Ok(Item {
            place,
            line,
            code,
            grade: Grade::Asserted,
            note: String::new(),
            depth: None,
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
    /// For `impact`: files that commits often changed along with it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub co_changes: Vec<Companion>,
}

impl Group {
    pub fn new(view: &View, node: &Node, results: Vec<Item>) -> Result<Group> {
        let place = node.place(view)?;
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
            co_changes: Vec::new(),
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

    pub(crate) fn set_ambiguous(&mut self, is_ambiguous: bool) {
        self.status = if is_ambiguous { Status::Ambiguous } else { Status::Found };
    }

    pub(crate) fn not_found(self, target: &str, suggestions: Vec<String>, page: Page) -> Answer {
        let advice = match &suggestions[..] {
            [] => "Give a name, `Owner.name`, a path or `path:line`.".to_owned(),
            near => format!("Did you mean: {}?", near.join(", ")),
        };
        let text = format!("`{}` was not found. {advice}", shorten(target, 100));
        Answer { status: Status::NotFound, suggestions, ..self }.with_text(text, page)
    }

    pub(crate) fn candidates(
        mut self,
        view: &View,
        target: &str,
        nodes: &[Node],
        page: Page,
    ) -> Result<Answer> {
        self.status = Status::Ambiguous;
        let items = nodes.iter().map(|node| Item::definition(view, node)).collect::<Result<_>>()?;
        let title = format!("`{target}` is ambiguous; ask again with `path#name`");
        self.page(view, vec![Group::titled(title, items)], page)
    }

    pub(crate) fn source(self, view: &View, anchors: &[String], page: Page) -> Result<Answer> {
        Ok(self.with_text(expand(view, anchors, page.max_tokens)?.text, page))
    }

    pub(crate) fn page(mut self, view: &View, groups: Vec<Group>, page: Page) -> Result<Answer> {
        let mut text = String::new();
        if self.status == Status::Ambiguous && groups.len() > 1 {
            _ = writeln!(text, "`{}` has {} definitions.", self.target, groups.len());
        }
        let all: usize = groups.iter().map(|group| group.results.len()).sum();
        let mut room = page.max_tokens.saturating_sub(NEXT_TOKENS + count_tokens(&text));
        let (mut passed, mut is_short) = (0, false);
        for mut group in groups {
            group.total = group.results.len();
            let results = std::mem::take(&mut group.results);
            let skipped = page.offset.saturating_sub(passed).min(results.len());
            let mut pending = self.heading(&group, &results, page);
            let mut previous: Option<&Item> = None;
            if results.is_empty() && page.offset == 0 {
                match room.checked_sub(count_tokens(&pending)) {
                    Some(left) => (room, text) = (left, text + &pending),
                    None => is_short = true,
                }
            }
            for (at, item) in results.iter().enumerate().skip(skipped) {
                if self.next_offset.is_some() {
                    break;
                }
                let item_shown = quoted(view, item)?;
                pending += &self.row(&item_shown, previous);
                match room.checked_sub(count_tokens(&pending)) {
                    Some(left) => room = left,
                    None => {
                        self.next_offset = Some(passed + at);
                        break;
                    }
                }
                text += &std::mem::take(&mut pending);
                group.results.push(item_shown);
                previous = Some(item);
            }
            passed += results.len();
            self.definitions.push(group);
        }
        match self.next_offset {
            Some(next) if next == page.offset => text += "Raise `maxTokens`.",
            Some(next) => {
                _ = write!(text, "\n{} more: ask again with `offset` {next}.", all - next)
            }
            None if is_short => text += "Not all targets fit; raise `maxTokens`.",
            None if text.is_empty() => text += "No more results.",
            None => {}
        }
        Ok(self.with_text(text, page))
    }

    fn heading(&self, group: &Group, results: &[Item], page: Page) -> String {
        let possible = results.iter().filter(|item| item.grade == Grade::Possible).count();
        let mut heading = match (self.status, &group.place) {
            (Status::Ambiguous, None) => format!("\n## {}: {}", group.title, results.len()),
            _ if results.is_empty() && self.relation == Relation::Path => {
                format!("\n## no path from {}", group.title)
            }
            _ if self.relation == Relation::Path => {
                format!("\n## path from {}: {} steps", group.title, results.len())
            }
            _ => format!("\n## {} of {}: {}", self.relation, group.title, results.len() - possible),
        };
        if possible > 0 {
            _ = write!(heading, ", and {possible} possible");
        }
        if group.is_cut {
            heading += "\nToo much depends on it to follow further, so this list and its tests are incomplete.";
        }
        if self.relation == Relation::Callers && results.is_empty() && self.status == Status::Found
        {
            heading += "\nCalls made by the language itself, a framework, a template or reflection are not seen.";
        }
        if self.relation == Relation::Impact && page.offset == 0 && self.status != Status::Ambiguous
            || !group.tests.is_empty()
        {
            let shown = MAX_TEST_FILES.min(page.max_tokens / 150 + 1);
            let files: Vec<&str> =
                group.tests.iter().take(shown).map(|test| test.place.path.as_str()).collect();
            _ = match group.tests.len() - files.len() {
                _ if files.is_empty() && group.is_cut => Ok(()),
                _ if files.is_empty() => {
                    write!(heading, "\nNo test reaches it through known edges.")
                }
                0 => write!(heading, "\nTests: {}", files.join(", ")),
                more => write!(
                    heading,
                    "\nTests: {} and {more} more files (ask for `tests`)",
                    files.join(", ")
                ),
            };
        }
        let shown =
            group.co_changes.iter().take(page.max_tokens / 150).filter(|_| page.offset == 0);
        let companions: Vec<String> = shown
            .map(|one| format!("{} ({} of {} commits)", one.path, one.together, one.commits))
            .collect();
        if !companions.is_empty() {
            _ = write!(heading, "\nOften changed with it: {}", companions.join(", "));
        }
        heading + "\n"
    }

    fn row(&self, item: &Item, previous: Option<&Item>) -> String {
        let mut row = String::new();
        let starts_section = previous
            .is_none_or(|previous| (previous.grade, previous.depth) != (item.grade, item.depth));
        match (item.grade, item.depth) {
            (Grade::Possible, _) if starts_section => {
                row += "### Possible: only the name matches, so check each\n"
            }
            (_, Some(depth)) if starts_section => {
                _ = writeln!(row, "### {depth} step{} away", if depth == 1 { "" } else { "s" })
            }
            _ => {}
        }
        if starts_section || previous.is_some_and(|previous| previous.place.path != item.place.path)
        {
            _ = writeln!(row, "{}", item.place.path);
        }
        let name = item.place.id.strip_prefix(&item.place.path).unwrap_or_default();
        let note = if item.note.is_empty() { String::new() } else { format!(" [{}]", item.note) };
        let code = if item.code.is_empty() {
            String::new()
        } else {
            format!(": {}", shorten(&item.code, MAX_CODE_CHARS))
        };
        _ = match (self.relation, name) {
            (_, "") if code.is_empty() && note.is_empty() => Ok(()),
            (Relation::Outline, _) => writeln!(
                row,
                " {}-{} {name}{note}{code}",
                item.place.start_line, item.place.end_line
            ),
            (_, "") => writeln!(row, " {}{note}{code}", item.line),
            _ => writeln!(row, " {} {name}{note}{code}", item.line),
        };
        row
    }

    fn with_text(self, text: String, page: Page) -> Answer {
        let mut text = text.trim_matches('\n');
        while count_tokens(text) > page.max_tokens {
            text = text.rsplit_once('\n').map_or("", |(kept, _)| kept);
        }
        Answer { tokens: count_tokens(text), text: text.to_owned(), ..self }
    }
}

fn quoted(view: &View, item: &Item) -> Result<Item> {
    let Some(file) = item.quote_from else { return Ok(item.clone()) };
    let lines = view.lines(file)?;
    let line = lines.get((item.line as usize).wrapping_sub(1)).map_or("", |line| line.trim());
    Ok(Item { code: shorten(line, MAX_CODE_CHARS), ..item.clone() })
}
