//! The words of one request.

use graphflow_graph::Language;
use graphflow_text::is_cjk;

use super::pattern;

#[derive(Debug, Clone)]
pub(crate) struct Word {
    pub text: String,
    /// Whether it is quoted, or shaped like an identifier or a path.
    pub is_code: bool,
    pub is_quoted: bool,
}

/// A run of Chinese counts as one word.
pub(super) fn read(text: &str) -> Vec<Word> {
    let word = pattern!(
        r#"`(?<quoted>[^`]+)` | ["“「](?<also>[^\s"”」]+)["”」] | \B'(?<single>[^\s']+)'
           | -> | → | [\u{3400}-\u{9fff}]+
           | (?: [[\p{Alphabetic}0-9_$@./\#~]--[\u{3400}-\u{9fff}]] | ::? \b | - \b )+ (?:\(\))?"#
    );
    let words = word.captures_iter(text).map(|found| {
        let quoted = ["quoted", "also", "single"].into_iter().find_map(|group| found.name(group));
        let text = quoted.map_or(found[0].trim_end_matches('.'), |quoted| quoted.as_str().trim());
        let has_capital =
            text.chars().skip(1).any(char::is_uppercase) && text.contains(char::is_lowercase);
        let is_shaped = has_capital || text.contains(['_', '.', '/', ':', '(', '#']);
        let name =
            text.split_once('(').filter(|_| text.ends_with(')')).map_or(text, |(name, _)| name);
        Word {
            text: name.to_owned(),
            is_code: quoted.is_some() || is_shaped,
            is_quoted: quoted.is_some(),
        }
    });
    words.filter(|word| !word.text.is_empty()).collect()
}

impl Word {
    pub(super) fn is_among(&self, list: &str) -> bool {
        !self.is_code && list.split_whitespace().any(|known| known.eq_ignore_ascii_case(&self.text))
    }

    pub(super) fn is_chinese(&self) -> bool {
        !self.is_quoted && self.text.starts_with(is_cjk)
    }

    pub fn is_path(&self) -> bool {
        let extension = self.text.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_document = ["json", "toml", "yml", "yaml", "txt", "rst", "html", "css", "sql"]
            .contains(&extension);
        !self.text.contains('#')
            && (self.text.contains('/')
                || is_document
                || Language::of(&self.text) != Language::Text)
    }
}
