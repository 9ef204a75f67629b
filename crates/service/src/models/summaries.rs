//! The summaries in `memory.db`, as ranking and packs read them, and a reply as one.

use graphflow_context::summary::{Match, Summaries};
use graphflow_memory::{Found, Memory};
use graphflow_models::chat::Reply;
use graphflow_text::one_line;

use crate::config::Config;
use crate::{Workspace, notice};

const MIN_WORDS: usize = 2;

pub(crate) struct Stored(Memory);

fn or_notice<T>(read: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
    read.map_err(|error| notice(format!("answering without summaries: {:#}", error.into()))).ok()
}

impl Workspace {
    /// `None` if there are none, or they are turned off.
    pub(crate) fn summaries(&self, config: &Config) -> Option<Stored> {
        let is_on = config.graph_policy.semantic_enrichment.enabled;
        let memory = is_on.then(|| or_notice(self.existing_memory()))???;
        or_notice(memory.has_summaries())?.then_some(Stored(memory))
    }
}

impl Summaries for Stored {
    fn text(&self, key: i64) -> Option<String> {
        Some(or_notice(self.0.summary(key))??.text).filter(|text| !text.is_empty())
    }

    fn matching(&self, terms: &[&str], limit: usize) -> Vec<Match> {
        let found = or_notice(self.0.summaries_with(terms, limit)).into_iter().flatten();
        found
            .map(|Found { key, name, lines, text, score }| Match { key, name, lines, text, score })
            .collect()
    }
}

/// Up to `sentences` whole ones from its first paragraph, on one line. Empty if it is no prose.
pub(super) fn prose(reply: &Reply, sentences: usize, max_chars: usize) -> String {
    let paragraphs = reply.text.split("\n\n").map(str::trim);
    let mut paragraphs = paragraphs.skip_while(|paragraph| paragraph.ends_with(':'));
    let first = paragraphs.next().unwrap_or_default();
    let is_cut = reply.is_cut && paragraphs.next().is_none();
    let text = one_line(first.trim_start_matches("Summary:").trim_matches(['"', ' ']), usize::MAX);
    let ends = text.match_indices(['.', '。']).map(|(at, stop)| at + stop.len()).filter(|&end| {
        let (before, after) = text.split_at(end);
        let starts_anew =
            after.strip_prefix(' ').is_some_and(|next| !next.starts_with(char::is_lowercase));
        (after.is_empty() || starts_anew || before.ends_with('。'))
            && !["e.g.", "i.e."].iter().any(|short| before.ends_with(short))
    });
    let ends: Vec<usize> = ends.chain((!is_cut).then_some(text.len())).take(sentences).collect();
    let end = ends.iter().rfind(|&&end| end <= max_chars).or(ends.first());
    let text = one_line(end.map_or(&text, |&end| &text[..end]), max_chars);
    let is_prose = !text.starts_with(['{', '[', '<', '#'])
        && !text.contains("```")
        && graphflow_text::terms(&text).len() >= MIN_WORDS;
    if is_prose { text } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_comes_down_to_whole_sentences_of_prose() {
        let read = |text: &str, is_cut| {
            prose(&Reply { text: text.into(), is_cut, by: String::new() }, 1, 60)
        };
        assert_eq!(
            read("Here it is:\n\n\"Adds tax,\ne.g. VAT, to a.b. More.\"", false),
            "Adds tax, e.g. VAT, to a.b."
        );
        assert_eq!(read("Adds tax. Then it", true), "Adds tax.");
        assert_eq!(read("计算总价。然后", false), "计算总价。");
        assert_eq!(read("Adds\u{1b}[2J tax\n## b.py", false), "Adds [2J tax ## b.py");
        for junk in ["", "ok", "{\"a\": \"b c\"}", "```py\ndef f(): pass\n```", "<html>a b</html>"]
        {
            assert_eq!(read(junk, false), "");
        }
    }
}
