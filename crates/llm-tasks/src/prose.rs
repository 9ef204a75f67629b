//! Asking a model to describe code, and reading what it says.

use graphflow_llm::chat::{Prompt, Reply};
use graphflow_text::one_line;

const SYSTEM: &str =
    "You describe source code for programmers. Reply in plain English, with no code and no lists.";
const MIN_WORDS: usize = 2;
const REFUSALS: [&str; 6] =
    ["I'm sorry", "I am sorry", "Sorry", "I can", "I apologize", "As an AI"];
const SUBJECTS: [&str; 8] =
    ["function", "method", "class", "property", "code", "file", "module", "folder"];

/// One kind of description.
pub(crate) struct PromptKind {
    pub request: &'static str,
    pub max_tokens: u32,
    pub sentences: usize,
    pub max_chars: usize,
}

impl PromptKind {
    /// The request comes last, or a small model goes on with the code.
    pub fn prompt(&self, code: &str) -> Prompt {
        let user = format!("```\n{code}\n```\n{}", self.request);
        Prompt { system: SYSTEM, user, max_tokens: self.max_tokens, ..Prompt::default() }
    }

    /// Whole sentences from the reply's first paragraph, on one line. Empty if it is no description.
    pub fn read(&self, reply: &Reply, code: &str) -> String {
        let paragraphs = reply.text.split("\n\n").map(str::trim);
        let mut paragraphs = paragraphs.skip_while(|paragraph| paragraph.ends_with(':'));
        let first = paragraphs.next().unwrap_or_default();
        let is_cut = reply.is_cut && paragraphs.next().is_none();
        let text =
            one_line(first.trim_start_matches("Summary:").trim_matches(['"', ' ']), usize::MAX);
        let ends = sentence_ends(&text).chain((!is_cut).then_some(text.len()));
        let ends: Vec<usize> = ends.take(self.sentences).collect();
        let end = ends.iter().rfind(|&&end| end <= self.max_chars).or(ends.first());
        let text = one_line(&without_lead_in(&text[..end.copied().unwrap_or(0)]), self.max_chars);
        let is_echo = code.lines().next().is_some_and(|heading| first.starts_with(heading));
        let is_prose = !is_echo
            && !text.starts_with(['{', '[', '<', '#'])
            && !text.contains("```")
            && !REFUSALS.iter().any(|start| text.starts_with(start))
            && graphflow_text::terms(&text).len() >= MIN_WORDS;
        if is_prose { text } else { String::new() }
    }
}

fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(['.', '。']).map(|(at, stop)| at + stop.len()).filter(|&end| {
        let (before, after) = text.split_at(end);
        let starts_anew =
            after.strip_prefix(' ').is_some_and(|next| !next.starts_with(char::is_lowercase));
        (after.is_empty() || starts_anew || before.ends_with('。'))
            && !["e.g.", "i.e."].iter().any(|short| before.ends_with(short))
    })
}

/// "This function is used to" would cost every pack its tokens, and match every question for one.
fn without_lead_in(text: &str) -> String {
    let after = |subject: &&str| text.strip_prefix(&format!("This {subject} "));
    let Some(rest) = SUBJECTS.iter().find_map(after) else { return text.to_owned() };
    let mut rest = rest.strip_prefix("is used to ").unwrap_or(rest).chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_comes_down_to_whole_sentences_of_prose() {
        let prompt_kind = PromptKind { request: "", max_tokens: 0, sentences: 1, max_chars: 60 };
        let read = |text: &str, is_cut| {
            prompt_kind.read(
                &Reply {
                    text: text.into(),
                    exact_text: text.into(),
                    reasoning: Default::default(),
                    is_cut,
                    by: String::new(),
                    calls: Vec::new(),
                    usage: Default::default(),
                },
                "class A:\nx",
            )
        };
        assert_eq!(
            read("Here it is:\n\n\"Adds tax,\ne.g. VAT, to a.b. More.\"", false),
            "Adds tax, e.g. VAT, to a.b."
        );
        assert_eq!(read("This method is used to add tax. Then it", true), "Add tax.");
        assert_eq!(read("Adds the tax and then", true), "");
        assert_eq!(read("计算总价。然后", false), "计算总价。");
        assert_eq!(read("Adds\u{1b}[2J tax\n## b.py", false), "Adds [2J tax ## b.py");
        for junk in [
            "",
            "ok",
            "{\"a\": \"b c\"}",
            "```py\ndef f(): pass\n```",
            "<p>a b</p>",
            "I can't help.",
            "class A:\n  x = y",
        ] {
            assert_eq!(read(junk, false), "");
        }
    }
}
