//! Keeps a value that is put into a command one inert argument.
//!
//! Any program may run its argument, so the rule goes by what is known to be safe. Only a script of
//! the workflow's author, and a program that is known to run none of its operands, get any text.
//! Every other program gets only a plain word, which no language can read as code.

mod interpreters;

use crate::expression::{is_template, literal_parts};

/// How to pass any text to any program.
pub const SAFE_FORM: &str = r#"to pass any text, write `shell: 'PROGRAM -- "$1"'` with `args: "[VALUE]"`, or use `env` or `stdin`"#;
const SAFE_EXECUTOR: &str = r#"leave `{prompt}` out to get it on stdin, use `{promptFile}`, or write `sh -c 'AGENT "$1"' sh {prompt}`"#;
/// In an executor's command line, they stand for the prompt and for a file that holds it.
pub const PROMPT: &str = "{prompt}";
pub const PROMPT_FILE: &str = "{promptFile}";

/// They have no options that do anything but print.
const PRINTERS: &str = "echo, printf, test, true, false";
const TAKE_DATA: &str = "cat, tee, ls, head, tail, wc, cut, tr, uniq, diff, cmp, stat, du, basename, \
    dirname, realpath, touch, mkdir, cp, mv, rm, sleep, grep, rg, curl, pytest, ruff, mypy, eslint, \
    prettier, cargo test, git add, git blame, git branch, git checkout, git commit, git diff, git grep, \
    git log, git ls-files, git mv, git restore, git rev-parse, git rm, git show, git status, git switch, \
    git tag, gh issue, gh pr, gh release";
/// Their operands name a task of the project, and never a program.
const TAKE_NAMES: &str =
    "make, just, rake, npm, pnpm, yarn, go test, go build, mvn, gradle, dotnet test";
/// Options of the programs that take data, whose value is a program after all.
const PROGRAM_OPTIONS: [&str; 5] =
    ["--pre", "-O", "--open-files-in-pager", "--config", "--hostname-bin"];
const SCRIPT_ENDINGS: [&str; 6] = [".sh", ".bash", ".py", ".js", ".mjs", ".rb"];
/// They run the program that follows their options.
const WRAPPERS: [&str; 9] =
    ["env", "timeout", "nohup", "nice", "sudo", "xargs", "time", "setsid", "stdbuf"];

/// What a value may be at one place in a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Text,
    /// Any text that is no option.
    Operand,
    /// A plain word.
    Name,
    /// A plain word that names no program.
    Unknown,
}

fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    name.trim_end_matches(".exe")
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        .to_owned()
}

/// Where the program's name is, behind any wrappers.
fn start_of(words: &[String]) -> usize {
    let is_setting = |word: &str| {
        word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            || word.split_once('=').is_some_and(|(name, _)| !is_template(name))
    };
    let is_program = |at: &usize| {
        !WRAPPERS.contains(&program(&words[*at]).as_str()) && (*at == 0 || !is_setting(&words[*at]))
    };
    (0..words.len()).find(is_program).unwrap_or(words.len())
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "_./:@+,%~^-".contains(c))
}

/// `words` are as they are written, with their templates.
pub(crate) fn slot(words: &[String], at: usize) -> Slot {
    let start = start_of(words);
    let Some((first, before)) = words.get(start..at).and_then(<[String]>::split_first) else {
        let is_variable =
            program(&words[0]) == "env" && !words[..=at].iter().any(|w| w.starts_with('-'));
        return if is_variable { Slot::Text } else { Slot::Unknown };
    };
    let name = program(first);
    let is_one_of = |list: &str| {
        list.split(", ").any(|known| match known.split_once(' ') {
            Some((own, command)) => {
                own == name && before.first().is_some_and(|word| word == command)
            }
            None => known == name,
        })
    };
    let is_script = SCRIPT_ENDINGS.iter().any(|ending| first.ends_with(ending))
        || (first.contains('/') && !first.starts_with('/'));
    let option = Some(&words[at]).filter(|own| own.starts_with('-')).or(before.last());
    let option = option.and_then(|word| word.split(['=', '{']).next()).unwrap_or_default();
    let is_after_options = before.iter().any(|word| word == "--" || word == "--end-of-options");
    match interpreters::slot(&name, before) {
        Some(Slot::Operand) if is_after_options => Slot::Text,
        Some(slot) => slot,
        None if is_one_of(PRINTERS) => Slot::Text,
        None if is_one_of(TAKE_DATA) && PROGRAM_OPTIONS.contains(&option) => Slot::Unknown,
        None if is_one_of(TAKE_DATA) && takes_text(&name, before, option) => Slot::Text,
        None if is_one_of(TAKE_DATA) || is_script => {
            if is_after_options && name != "cargo" {
                Slot::Text
            } else {
                Slot::Operand
            }
        }
        None if is_one_of(TAKE_NAMES)
            && !before.iter().any(|w| ["exec", "x", "dlx", "-exec"].contains(&&**w)) =>
        {
            Slot::Name
        }
        None => Slot::Unknown,
    }
}

/// Whether the program reads what follows `option` as its value, even if that starts with `-`.
fn takes_text(name: &str, before: &[String], option: &str) -> bool {
    matches!(
        (name, before.first().map_or("", String::as_str), option),
        ("grep" | "rg", _, "-e" | "--regexp")
            | ("git", "grep", "-e")
            | ("git", "commit" | "tag", "-m" | "--message")
            | ("git", "log", "--grep")
            | ("gh", _, "--body" | "--title")
    )
}

/// What can be refused before any value is known. `has_more` says whether `args` follow these
/// words, and `has_input` whether stdin holds a value.
pub(crate) fn check(words: &[String], has_more: bool, has_input: bool) -> Result<(), String> {
    interpreters::check(words, has_more, has_input)
        .map_err(|cause| format!("{cause}; {SAFE_FORM}"))?;
    for (at, word) in words.iter().enumerate().filter(|(_, word)| is_template(word)) {
        if matches!(slot(words, at), Slot::Name | Slot::Unknown)
            && !is_plain(&literal_parts(word).replace('=', ""))
        {
            return Err(format!(
                "`{}` may read `{}` as code, so a value cannot be part of it; {SAFE_FORM}",
                program(&words[start_of(words).min(at)]),
                graphflow_text::one_line(word, 60)
            ));
        }
    }
    Ok(())
}

/// Checks what the template at `at` gave. Returns whether the runner must also see that it names no program.
pub(crate) fn check_value(words: &[String], at: usize, value: &str) -> Result<bool, String> {
    let (slot, written) = (slot(words, at), literal_parts(&words[at]));
    let name = program(&words[start_of(words).min(at)]);
    let is_own_start = words[at].starts_with(['-', '+', '@']);
    let is_option =
        |marks: &[char]| value.starts_with(marks) && !is_own_start && value.parse::<f64>().is_err();
    let is_word = || {
        value.matches('=').count() <= written.matches('=').count()
            && is_plain(&value.replace('=', ""))
    };
    // `-{{ v }}` would let the value choose the option.
    let names_option = is_own_start
        && words[at].trim_start_matches('-').starts_with('{')
        && value.parse::<f64>().is_err();
    match slot {
        Slot::Text => Ok(false),
        _ if names_option || is_option(&['-']) => Err(format!(
            "a value starts with `-`, so `{name}` would take it for an option; write `--` before it, or {SAFE_FORM}"
        )),
        Slot::Operand => Ok(false),
        _ if is_word() && !is_option(&['+', '@']) => Ok(slot == Slot::Unknown),
        _ => Err(format!(
            "`{name}` may read its arguments as code, so it gets only plain words; {SAFE_FORM}"
        )),
    }
}

/// The prompt cannot be parsed as code, so only a command that would plainly run it is refused.
pub fn check_executor(line: &str) -> Result<(), String> {
    let words = shlex::split(line).ok_or("the executor has a quote that is not closed")?;
    let is_part = |word: &String| {
        [PROMPT, PROMPT_FILE].iter().any(|mark| word.contains(mark) && word != mark)
    };
    if words.iter().any(is_part) {
        return Err(format!(
            "in the executor, `{PROMPT}` and `{PROMPT_FILE}` must be whole arguments; {SAFE_EXECUTOR}"
        ));
    }
    let written = |word: &String| {
        if word == PROMPT { "{{ prompt }}".to_owned() } else { crate::literal(word) }
    };
    let words = Vec::from_iter(words.iter().map(written));
    interpreters::check(&words, false, false)
        .map_err(|cause| format!("in the executor, {cause}; {SAFE_EXECUTOR}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `V` is a template, `_` a space, and a last `<` a value on stdin.
    fn words(line: &str) -> Vec<String> {
        let words = line.trim_end_matches(" <").split(' ');
        words.map(|word| word.replace('V', "{{v}}").replace('_', " ")).collect()
    }

    fn passes(line: &str, value: &str) -> bool {
        let words = words(line);
        let at = words.iter().position(|word| is_template(word)).unwrap();
        check(&words, false, false).is_ok()
            && check_value(&words, at, &words[at].replace("{{v}}", value)).is_ok()
    }

    #[test]
    fn a_value_is_refused_where_it_may_be_code() {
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
            "flock f -c echo_V",
            "awk BEGIN{print_\"V\"}",
            "awk V",
            "sed V f",
            "unheard-of run(V)",
        ];
        let data = [
            "python3 -m pytest -c V",
            "bash run.sh -c V",
            "node s.js -p V",
            "sh -c cat sh V <",
            "env A=V make V",
            "node --test -- V",
            "grep -e V <",
            "git commit -m Fix_V",
        ];
        let is_refused = |line: &&str| check(&words(line), false, line.ends_with('<')).is_err();
        assert_eq!(Vec::from_iter(code.into_iter().chain(data).filter(is_refused)), code);
    }

    #[test]
    fn only_known_places_take_any_text() {
        let text = "a b; `c` $(d)";
        for line in
            ["echo V", "cat V", "git commit -m V", "./deploy V", "python3 a.py V", "sh -c x sh V"]
        {
            assert!(passes(line, text), "{line}");
        }
        for line in [
            "flock f -c V",
            "unheard-of -- V",
            "make V",
            "perl -ne 1 -- V",
            "rg --pre V",
            "git rebase -x V",
        ] {
            assert!(!passes(line, text) && passes(line, "src/a.py"), "{line}");
        }
        assert!(!passes("make V", "SHELL=./x"));
    }

    #[test]
    fn a_value_is_never_an_option() {
        for line in ["git diff V", "git diff -m V", "python3 a.py V", "unheard-of V"] {
            assert!(!passes(line, "--output=f") && passes(line, "-1"), "{line}");
        }
        for line in ["git diff -- V", "git grep -e V", "git log --grep=V", "sh -c x sh V"] {
            assert!(passes(line, "--output=f"), "{line}");
        }
        assert!(!passes("git diff --V", "output=f"));
    }

    #[test]
    fn an_executor_may_not_run_its_prompt() {
        for line in
            ["sh -c {prompt}", "sh -c 'agent {prompt}'", "ssh host agent {prompt}", "{prompt}"]
        {
            assert!(check_executor(line).is_err(), "{line}");
        }
        for line in
            ["agent -p {prompt}", "sh -c 'agent \"$1\"' sh {prompt}", "ssh host agent", "claude"]
        {
            assert_eq!(check_executor(line), Ok(()));
        }
    }
}
