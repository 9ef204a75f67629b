//! Keeps values from becoming a program's name, or its code.

use crate::expression::{is_template, reads};
use crate::{Tool, unknown};

const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"];
/// Each with the letters of its options that take code or a value, and whether options can follow code.
const INTERPRETERS: [(&str, &str, bool); 5] = [
    ("python", "WX", false),
    ("node", "epr", true),
    ("perl", "eE", true),
    ("ruby", "er", true),
    ("php", "rd", true),
];
/// Programs that run the program which follows their options.
const WRAPPERS: [&str; 9] =
    ["env", "timeout", "nohup", "nice", "sudo", "xargs", "time", "setsid", "stdbuf"];
/// Programs that hand all their arguments to a shell.
const JOINERS: [&str; 6] = ["cmd", "powershell", "pwsh", "ssh", "su", "watch"];

fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    name.trim_end_matches(".exe")
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        .to_owned()
}

/// `has_more` says whether arguments from state follow these, and `has_input` whether stdin holds any.
pub(super) fn check(words: &[String], has_more: bool, has_input: bool) -> Result<(), String> {
    let is_filled = |at: usize| words.get(at).map_or(has_more, |word| is_template(word));
    let is_setting = |word: &str| {
        word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            || word.split_once('=').is_some_and(|(name, _)| !is_template(name))
    };
    let start = (0..words.len())
        .find(|&at| {
            !WRAPPERS.contains(&program(&words[at]).as_str())
                && (at == 0 || !is_setting(&words[at]))
        })
        .unwrap_or(words.len());
    if is_filled(start) {
        return Err("its program must be written out, not come from a template".to_owned());
    }
    for (at, name) in words.iter().map(|word| program(word)).enumerate().skip(start) {
        let known = INTERPRETERS
            .into_iter()
            .find(|(own, ..)| *own == name)
            .or(SHELLS.contains(&name.as_str()).then_some(("", "oO", false)));
        let is_code = match known {
            Some((_, letters, has_more_options)) => {
                let (end, has_script) = end_of_code(words, at + 1, letters, has_more_options);
                (at + 1..end).any(is_filled) || (has_input && !has_script)
            }
            None => {
                at == start
                    && JOINERS.contains(&name.as_str())
                    && (has_input || (at..=words.len()).any(is_filled))
            }
        };
        if is_code {
            return Err(format!(
                "a value would become code for `{name}`; pass it through `env`, or as an argument after the script or after `--`"
            ));
        }
        // What follows is its script's data, whatever it is called.
        if known.is_some() {
            break;
        }
    }
    Ok(())
}

/// Where an interpreter stops reading its arguments as options or code, and whether it has any code by then.
fn end_of_code(
    words: &[String],
    mut at: usize,
    letters: &str,
    has_more_options: bool,
) -> (usize, bool) {
    let mut has_script = false;
    while let Some(word) = words.get(at).filter(|word| word.starts_with(['-', '+'])) {
        if word == "--" && has_more_options {
            return (at + 1, has_script || at + 1 < words.len());
        }
        let takes_value = ["--eval", "--print"].contains(&word.as_str())
            || (!word.starts_with("--") && word.ends_with(|c| letters.contains(c)));
        has_script |= takes_value && has_more_options;
        at += 1 + usize::from(takes_value);
    }
    (at + 1, has_script || at < words.len())
}

pub(super) fn check_tool(tool: &Tool) -> Result<(), String> {
    check(&tool.command, false, false)?;
    for word in &tool.command {
        if let Some(name) =
            reads(word, false)?.iter().find(|name| !tool.parameters.contains_key(*name))
        {
            return Err(unknown("parameter", name, tool.parameters.keys().map(String::as_str)));
        }
    }
    Ok(())
}

#[test]
fn a_value_is_refused_only_where_it_would_be_code() {
    let is_refused = |line: &str| {
        check(
            &Vec::from_iter(
                line.trim_end_matches(" <").split(' ').map(|word| word.replace('V', "{{v}}")),
            ),
            false,
            line.ends_with('<'),
        )
        .is_err()
    };
    let code = [
        "bash -c -o pipefail V",
        "bash <",
        "python3 -uc V",
        "python3 -cV",
        "perl -le V",
        "perl -e 1 -e V",
        "node --eval=V",
        "env A=1 V",
        "timeout 5 V",
        "sudo -u me sh -c V",
        "ssh host ls V",
    ];
    let data = [
        "python3 -m pytest -c V",
        "bash run.sh -c V",
        "node s.js -p V",
        "sh -c cat sh V <",
        "env A=V make V",
        "node --test -- V",
        "grep -e V <",
    ];
    assert_eq!(
        code.into_iter().chain(data).filter(|line| is_refused(line)).collect::<Vec<_>>(),
        code
    );
}
