//! Where well-known interpreters take code. This only refuses a workflow early, and proves which
//! arguments are a script's own: a program that is missing here gets no text at all.

use super::{Slot, program, start_of};
use crate::expression::is_template;

const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"];
/// Programs that hand all their arguments to a shell.
const JOINERS: [&str; 6] = ["cmd", "powershell", "pwsh", "ssh", "su", "watch"];

#[derive(Clone, Copy)]
struct Interpreter {
    /// The letters of its options that take code or a value.
    letters: &'static str,
    /// Whether options can follow code.
    has_late_options: bool,
    /// Whether it leaves its script's arguments alone. Perl opens `command|` as a pipe.
    has_inert_arguments: bool,
}

fn interpreter(name: &str) -> Option<Interpreter> {
    let (letters, has_late_options, has_inert_arguments) = match name {
        "python" => ("WX", false, true),
        "node" => ("epr", true, true),
        "ruby" => ("er", true, true),
        "php" => ("rd", true, true),
        "perl" => ("eE", true, false),
        "sed" => ("ef", true, false),
        "awk" | "gawk" | "mawk" => ("fvF", false, false),
        _ if SHELLS.contains(&name) => ("oO", false, true),
        _ => return None,
    };
    Some(Interpreter { letters, has_late_options, has_inert_arguments })
}

/// For the argument that follows `before`, if `name` is an interpreter.
pub(super) fn slot(name: &str, before: &[String]) -> Option<Slot> {
    let is_inline = |word: &String| word.starts_with('-') && word.ends_with('c');
    Some(match interpreter(name)?.has_inert_arguments {
        false => Slot::Unknown,
        true if SHELLS.contains(&name) && before.first().is_some_and(is_inline) => Slot::Text,
        true => Slot::Operand,
    })
}

pub(super) fn check(words: &[String], has_more: bool, has_input: bool) -> Result<(), String> {
    let is_filled = |at: usize| words.get(at).map_or(has_more, |word| is_template(word));
    let start = start_of(words);
    if is_filled(start) {
        return Err("its program must be written out, not come from a template".to_owned());
    }
    for (at, name) in words.iter().map(|word| program(word)).enumerate().skip(start) {
        let known = interpreter(&name);
        let is_code = match known {
            Some(known) => {
                let (end, has_script) = known.end_of_code(words, at + 1);
                // Behind `sed -e CODE`, the first operand is a file.
                let end = if name == "sed" && words[at..].iter().any(|w| w == "-e") {
                    end - 1
                } else {
                    end
                };
                (at + 1..end).any(is_filled) || (has_input && !has_script)
            }
            None => {
                at == start
                    && JOINERS.contains(&name.as_str())
                    && (has_input || (at..=words.len()).any(is_filled))
            }
        };
        if is_code {
            return Err(format!("a value would become code for `{name}`"));
        }
        // What follows is its script's data, whatever it is called.
        if known.is_some() {
            break;
        }
    }
    Ok(())
}

impl Interpreter {
    /// Where it stops reading its arguments as options or code, and whether it has any code by then.
    fn end_of_code(self, words: &[String], mut at: usize) -> (usize, bool) {
        let mut has_script = false;
        while let Some(word) = words.get(at).filter(|word| word.starts_with(['-', '+'])) {
            if word == "--" && self.has_late_options {
                return (at + 1, has_script || at + 1 < words.len());
            }
            let takes_value = ["--eval", "--print"].contains(&word.as_str())
                || (!word.starts_with("--") && word.ends_with(|c| self.letters.contains(c)));
            has_script |= takes_value && self.has_late_options;
            at += 1 + usize::from(takes_value);
        }
        (at + 1, has_script || at < words.len())
    }
}
