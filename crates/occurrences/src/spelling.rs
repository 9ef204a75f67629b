//! The ways that a name is written: as itself, and as frameworks derive it.

use std::ops::Range;

use graphflow_graph::Family;
use graphflow_text::{Part, for_each_term, is_identifier_char, word_offsets, words};

use crate::Subject;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spelling {
    Own,
    /// `telephone` for `getTelephone`, as templates and Kotlin write it.
    Property,
    /// `fullName` or `full-name` for `full_name`, as another language or a template writes it.
    OtherCase,
    /// `findByLastName` or `last_name__gte`
    Compound,
}

pub(crate) struct Spellings {
    whole: Vec<(String, Spelling)>,
    /// What the name looks like inside a compound, in this language.
    part: Option<(String, Family)>,
    /// Search terms, all of which a file with any spelling has.
    pub terms: Vec<String>,
}

fn with_first(word: &str, change: fn(&str) -> String) -> String {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    change(first) + rest
}

impl Spellings {
    pub fn of(subject: &Subject) -> Spellings {
        let (word, family) = (subject.word(), subject.family());
        let has_beans = subject.is_member && matches!(family, Some(Family::Jvm | Family::Php));
        let accessed =
            ["get", "set", "is"].iter().find_map(|verb| word.strip_prefix(verb)).filter(|rest| {
                has_beans && subject.is_callable && rest.starts_with(char::is_uppercase)
            });
        let mut whole = vec![(word.to_owned(), Spelling::Own)];
        whole
            .extend(accessed.map(|rest| (with_first(rest, str::to_lowercase), Spelling::Property)));
        let (parts, is_field) = (
            words(word),
            subject.is_member && subject.is_data && word.contains(char::is_lowercase),
        );
        let mut others = Vec::new();
        if parts.len() > 1 && is_field {
            let pascal: String =
                parts.iter().map(|part| with_first(part, str::to_uppercase)).collect();
            others.extend([with_first(&pascal, str::to_lowercase), parts.join("_")]);
        }
        others.extend((parts.len() > 1 && family == Some(Family::Script)).then(|| parts.join("-")));
        whole.extend(
            others
                .into_iter()
                .filter(|other| other != word)
                .map(|other| (other, Spelling::OtherCase)),
        );
        let part = match family.filter(|_| is_field) {
            Some(Family::Python) => Some((word.to_owned(), Family::Python)),
            Some(Family::Jvm) => Some((with_first(word, str::to_uppercase), Family::Jvm)),
            _ => None,
        };
        let mut terms = Vec::new();
        for_each_term(accessed.unwrap_or(word), |term, part| {
            terms.extend((part == Part::Word).then(|| term.to_owned()))
        });
        Spellings { whole, part, terms }
    }

    /// In the order of their offsets.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, Spelling)> {
        let mut found = Vec::new();
        for (word, spelling) in &self.whole {
            found.extend(word_offsets(text, word).map(|at| (at..at + word.len(), *spelling)));
        }
        if let Some((part, family)) = &self.part {
            let mut end = 0;
            for (at, _) in text.match_indices(part) {
                if at >= end {
                    let start = text[..at].trim_end_matches(is_identifier_char).len();
                    end = text.len() - text[at..].trim_start_matches(is_identifier_char).len();
                    let is_derived = is_compound(
                        *family,
                        &text[start..at],
                        text.get(at + part.len()..end).unwrap_or_default(),
                    );
                    found.extend(is_derived.then_some((start..end, Spelling::Compound)));
                }
            }
        }
        found.sort_by_key(|(bytes, spelling)| (bytes.start, *spelling));
        found.dedup_by_key(|(bytes, _)| bytes.start);
        found
    }
}

/// Whether a framework makes a name from a field's by putting these around it.
fn is_compound(family: Family, before: &str, after: &str) -> bool {
    if family == Family::Python {
        let is_lookup = (before.is_empty() || before.ends_with("__") && before != "__")
            && (after.is_empty() || after.starts_with("__") && after != "__");
        return (is_lookup && before.len() + after.len() > 0)
            || matches!((before, after), ("clean_" | "validate_", "") | ("get_", "_display"));
    }
    let is_query = ["find", "count", "exists", "delete", "read", "query"]
        .iter()
        .any(|verb| before.starts_with(verb))
        && ["By", "And", "Or"].iter().any(|link| before.ends_with(link))
        && !after.starts_with(char::is_lowercase);
    is_query || matches!((before, after), ("get" | "set" | "is", ""))
}

#[test]
fn frameworks_derive_names() {
    let found = |name: &str, path: &str, is_data: bool, text: &'static str| {
        let subject = Subject {
            name: name.into(),
            path: path.into(),

            is_member: true,
            is_data,
            is_callable: !is_data,
            ..Subject::default()
        };
        Vec::from_iter(
            Spellings::of(&subject).find(text).into_iter().map(|(bytes, _)| &text[bytes]),
        )
    };
    assert_eq!(
        found("getTelephone", "A.java", false, "telephone telephones getTelephone"),
        ["telephone", "getTelephone"]
    );
    assert_eq!(
        found("lastName", "A.java", true, "findByLastNameLike myLastName getLastName last_name"),
        ["findByLastNameLike", "getLastName", "last_name"]
    );
    assert_eq!(
        found("name", "a.py", true, "__name__ user__name name__in filename clean_name"),
        ["user__name", "name__in", "clean_name"]
    );
}
