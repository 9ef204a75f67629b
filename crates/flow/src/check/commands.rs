//! Keeps values from becoming a program's name, or its code.

use crate::expression::{is_template, reads};
use crate::{Tool, unknown};

const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"];
/// Programs that take code after one of these flags.
const INTERPRETERS: [(&str, &[&str]); 6] = [
    ("python", &["-c"]),
    ("node", &["-e", "-p", "--eval", "--print"]),
    ("perl", &["-e", "-E"]),
    ("ruby", &["-e"]),
    ("php", &["-r"]),
    ("su", &["-c"]),
];
/// Programs that hand all their arguments to a shell.
const JOINERS: [&str; 5] = ["cmd", "powershell", "pwsh", "ssh", "watch"];

fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    name.trim_end_matches(".exe")
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        .to_owned()
}

/// `has_more` says whether arguments from state follow these.
pub(super) fn check(words: &[String], has_more: bool) -> Result<(), String> {
    let is_filled = |at: usize| words.get(at).map_or(has_more, |word| is_template(word));
    if words.is_empty() || is_filled(0) {
        return Err("its program must be written out, not come from a template".to_owned());
    }
    for (at, name) in words.iter().map(|word| program(word)).enumerate() {
        let flags =
            INTERPRETERS.iter().find(|(own, _)| *own == name).map_or(&[][..], |(_, flags)| flags);
        let is_shell = SHELLS.contains(&name.as_str());
        let takes_code = |flag: &String| {
            flags.contains(&flag.as_str())
                || (is_shell
                    && flag.starts_with('-')
                    && !flag.starts_with("--")
                    && flag.contains('c'))
        };
        let flag = (at + 1..words.len()).find(|&place| takes_code(&words[place]));
        let code = flag.and_then(|flag| {
            (flag + 1..=words.len()).find(|&place| {
                words.get(place).is_none_or(|word| !word.starts_with('-') || is_template(word))
            })
        });
        let is_joined =
            at == 0 && JOINERS.contains(&name.as_str()) && (1..=words.len()).any(is_filled);
        if code.is_some_and(is_filled) || is_joined || (is_shell && at == 0 && is_filled(1)) {
            return Err(format!(
                "a value would become code for `{name}`; pass it through `env` or `stdin`, or as a later argument that the script reads as \"$1\""
            ));
        }
    }
    Ok(())
}

pub(super) fn check_tool(tool: &Tool) -> Result<(), String> {
    check(&tool.command, false)?;
    for word in &tool.command {
        if let Some(name) =
            reads(word, false)?.iter().find(|name| !tool.parameters.contains_key(*name))
        {
            return Err(unknown("parameter", name, tool.parameters.keys().map(String::as_str)));
        }
    }
    Ok(())
}
