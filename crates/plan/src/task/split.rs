//! Splits a task where a new request begins, and nowhere else.

use graphflow_text::is_cjk;

use super::kind::{self, Kind};
use super::{pattern, words};

/// One request is no longer than this. More is a description.
pub(super) const MAX_REQUEST_BYTES: usize = 600;

pub(super) struct Clause {
    pub text: String,
    pub comes_later: bool,
}

fn without_bullet(line: &str) -> &str {
    let bullet = pattern!(r"^\s*(?:[-*•]\s+(?:\[.\]\s*)?|[0-9]+[.)]\s+|[0-9]+、)?").find(line);
    line[bullet.map_or(0, |found| found.end())..].trim()
}

/// Whether the task describes something, rather than lists what to do.
pub(super) fn is_report(task: &str) -> bool {
    let asks = |line: &str| {
        let rest =
            pattern!(r"^(?:then|next|finally|after\ that|after|before|once)\b").replace(line, "");
        let first = kind::from_verb(&rest).split(' ').next().unwrap_or_default();
        Kind::of(&rest).is_some() || (rest.len() < line.len() && kind::verb(first).is_some())
    };
    let mut lines = task.lines().map(without_bullet).filter(|line| !line.is_empty()).peekable();
    // A list may be led in by a line such as "Do these:".
    lines.next_if(|line| line.ends_with([':', '：']) && task.contains('\n'));
    let is_request = |line: &str| line.len() <= MAX_REQUEST_BYTES && asks(line);
    task.contains("```") || lines.peek().is_none() || !lines.all(is_request)
}

pub(super) fn clauses(task: &str) -> Vec<Clause> {
    let mut clauses: Vec<Clause> = Vec::new();
    for line in task
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_end().ends_with([':', '：']))
    {
        let start = clauses.len();
        let opening =
            pattern!(r"^(?:then|next|finally|after\ that)\b[,\s]*|^(?:然后|接着|最后|再)");
        let text = opening.replace(without_bullet(line), "");
        split_line(&text, &mut clauses);
        let is_numbered = line.trim_start().starts_with(|c: char| c.is_ascii_digit());
        clauses[start].comes_later |=
            start > 0 && (is_numbered || text.len() < without_bullet(line).len());
    }
    if clauses.is_empty() {
        clauses.push(Clause { text: task.to_owned(), comes_later: false });
    }
    for clause in &mut clauses {
        clause.text = clause.text.trim().trim_end_matches(['.', '。', ';', '；']).to_owned();
    }
    clauses
}

fn split_line(line: &str, clauses: &mut Vec<Clause>) {
    // "After A, B" and "Before A, B" are "B after A" and "B before A".
    let turned = pattern!(r"^(after|before|once)\ ([^,]+),\ *(.+?)\.?$").replace(line, "$3 $1 $2");
    let separator = pattern!(
        r"(?: [,;]\ * | \.\ + | [，；。]\ * | \ +
          )? (?: \b(?: (?:and\ )? (?:then|finally|afterwards|after\ that|next,) | but\ first | and\ also | and | after | before | once ) ,?\ +
               | 然后再? | 接着 | 之后再? | 最后 | 再 | 并且 | 同时 | 以及 | 并 )
          | [,;]\ + | \.\ + | [，；。]\ *"
    );
    let is_quoted =
        |at: usize| ["`", "\""].iter().any(|quote| turned[..at].matches(quote).count() % 2 == 1);
    let cuts: Vec<_> = separator
        .find_iter(&turned)
        .filter(|cut| cut.start() > 0 && !is_quoted(cut.start()))
        .collect();
    let first_end = cuts.first().map_or(turned.len(), |cut| cut.start());
    let mut current = clauses.len();
    clauses.push(Clause { text: turned[..first_end].to_owned(), comes_later: false });
    for (at, cut) in cuts.iter().enumerate() {
        let piece = &turned[cut.end()..cuts.get(at + 1).map_or(turned.len(), |next| next.start())];
        let joint = cut.as_str().to_lowercase();
        let Some(text) = new_request(&clauses[current].text, &joint, piece) else {
            clauses[current].text += &[cut.as_str(), piece].concat();
            continue;
        };
        if pattern!(r"but\ first|(?:after|once)\ *$").is_match(&joint) {
            let comes_later = std::mem::replace(&mut clauses[current].comes_later, true);
            clauses.insert(current, Clause { text, comes_later });
        } else {
            let comes_later =
                pattern!(r"then|finally|after|next|before|然后|接着|之后|最后|再").is_match(&joint);
            clauses.push(Clause { text, comes_later });
            current = clauses.len() - 1;
        }
    }
}

/// `piece` as a request of its own, if it is one when it follows `before` and `joint`.
fn new_request(before: &str, joint: &str, piece: &str) -> Option<String> {
    let kind = Kind::of(before)?;
    let follows_from_it = pattern!(
        r"^(?:update|fix|adjust|change|remove)\ (?:(?:all|of|the|its|their|every|any)\ )*
            (?:call(?:ers?|s|\ sites?)|us(?:es?|ages?|ers)|references?|imports?)\b
          | ^(?:更新|修改).*(?:调用|引用)"
    );
    if kind.is_mechanical() && follows_from_it.is_match(piece) {
        return None;
    }
    if piece.contains(is_cjk) {
        return Kind::of(piece).map(|_| piece.to_owned());
    }
    let piece = kind::from_verb(piece);
    let (first, object) = piece.split_once(' ')?;
    let Some((_, verb)) = kind::verb(first) else {
        let is_second_pair = matches!(kind, Kind::Rename | Kind::Move)
            && pattern!(r"^\S+\ to\ \S+$").is_match(piece);
        return is_second_pair.then(|| format!("{kind} {piece}"));
    };
    let names_code = words::read(object).first().is_some_and(|word| word.is_code);
    let is_request = if pattern!(r"(?:after|before|once)\ *$").is_match(joint) {
        // "Fix the crash after removing an item" says when it happens.
        kind != Kind::Fix
            || pattern!(r"^(?:adding|writing|updating)\ (?:the\ |a\ )?(?:tests?|docs)")
                .is_match(piece)
    } else if !first.eq_ignore_ascii_case(verb) {
        false
    } else if pattern!(r"^[,\ ]*(?:and\ +)?$").is_match(joint) {
        // "Where save and remove crash" has a verb too, but it takes no object.
        names_code || pattern!(r"^(?:an?|the|its?|their|them|all|some|unit|tests?|docs|documentation|support|\S+\ to)\b").is_match(object)
    } else {
        true
    };
    is_request.then(|| format!("{verb} {object}"))
}
