//! Fits results to a budget, as text.

use std::fmt::Write;

use graphflow_occurrences::sum_up;
use graphflow_snapshot::fidelity::{encoding_note, notes_on};
use graphflow_snapshot::{Result, Snapshot, count_tokens};
use graphflow_text::shorten;

use super::{Answer, Grade, Group, Item, Page, Status};
use crate::Relation;

const MAX_CODE_CHARS: usize = 140;
const MAX_TEST_FILES: usize = 6;
/// Kept free for the line that says how to get the next page.
const NEXT_TOKENS: usize = 24;

impl Answer {
    pub(crate) fn page(
        mut self,
        snapshot: &Snapshot,
        groups: Vec<Group>,
        page: Page,
    ) -> Result<Answer> {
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
            let own = group.place.as_ref().and_then(|place| snapshot.catalog.at(&place.path));
            pending.extend(own.and_then(encoding_note));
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
                let item_shown = quoted(snapshot, item)?;
                pending += &self.row(&item_shown, previous);
                let file = snapshot.catalog.at(&item.place.path);
                let notes = file.map(|file| notes_on(file, &item_shown.code)).unwrap_or_default();
                if !notes.is_empty() && !text.contains(&notes) && !pending.contains(&notes) {
                    pending += &notes;
                }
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
            (Status::Ambiguous, None) if group.title.starts_with('`') => {
                format!("\n## {}: {}", group.title, results.len())
            }
            _ if results.is_empty() && self.relation == Relation::Path => {
                format!("\n## no path from {}", group.title)
            }
            _ if self.relation == Relation::Path => {
                format!(
                    "\n## path from {}: {}",
                    group.title,
                    graphflow_text::counted(results.len(), "step")
                )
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
            heading += "\nCalls that do not spell its name, by the language itself or an unknown framework, are not seen.";
        }
        if page.offset == 0 {
            heading += &sum_up(&group.unlikely, &group.unread);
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
        if !group.routes.is_empty() && page.offset == 0 && self.relation == Relation::Impact {
            _ = write!(
                heading,
                "\nRoutes: {}",
                graphflow_text::listed(&group.routes, page.max_tokens / 150 + 1)
            );
        }
        let shown =
            group.co_changes.iter().take(page.max_tokens / 150).filter(|_| page.offset == 0);
        let co_changes: Vec<String> = shown
            .map(|one| format!("{} ({} of {} commits)", one.path, one.together, one.commits))
            .collect();
        if !co_changes.is_empty() {
            _ = write!(heading, "\nOften changed with it: {}", co_changes.join(", "));
        }
        heading + "\n"
    }

    fn row(&self, item: &Item, previous: Option<&Item>) -> String {
        let mut row = String::new();
        let starts_section = previous.is_none_or(|previous| {
            previous.grade != item.grade
                || (item.grade == Grade::Asserted && previous.depth != item.depth)
        });
        match (item.grade, item.depth) {
            (Grade::Possible, _) if starts_section => {
                row += "### Possible: not proven, so check each\n"
            }
            (_, Some(depth)) if starts_section => {
                _ = writeln!(row, "### {} away", graphflow_text::counted(depth, "step"))
            }
            _ => {}
        }
        if starts_section || previous.is_some_and(|previous| previous.place.path != item.place.path)
        {
            _ = writeln!(row, "{}", item.place.path);
        }
        let name = item.place.id.strip_prefix(&item.place.path).unwrap_or_default();
        let note = item.reason.as_ref().map_or(item.note.clone(), ToString::to_string);
        let note = if note.is_empty() { note } else { format!(" [{note}]") };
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
}

fn quoted(snapshot: &Snapshot, item: &Item) -> Result<Item> {
    let Some(file) = item.quote_from else { return Ok(item.clone()) };
    let lines = snapshot.lines(file)?;
    let line = lines.get((item.line as usize).wrapping_sub(1)).map_or("", |line| line.trim());
    Ok(Item { code: shorten(line, MAX_CODE_CHARS), ..item.clone() })
}
