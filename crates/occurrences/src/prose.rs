//! Ranks a name that stands in no code: in a string, a template, config, a script or a document.

use std::ops::Range;

use graphflow_graph::{Language, RelPath, Role, is_code};
use graphflow_text::{bare_name, has_word, is_among, is_identifier_char};

use crate::spelling::Spelling;
use crate::{Rank, Reason, Source, Subject};

const TEMPLATES: &str = "html htm xhtml jinja jinja2 j2 twig erb haml slim hbs handlebars mustache ejs pug njk liquid tmpl gotmpl gohtml tpl jsp jspx ftl ftlh vm cshtml razor astro xaml fxml vue svelte mjml";
/// Calls that reach a definition by its name.
const REFLECTION: &str = "getattr hasattr setattr delattr attrgetter methodcaller patch object import_string spyOn stub send public_send respond_to receive method try getMethod getDeclaredMethod getField getDeclaredField MethodByName FieldByName GetMethod GetProperty GetField method_exists call_user_func MethodSource field_validator validator";
/// How much of a line is looked at, on each side of the name.
const REACH: usize = 200;

/// A name, with what stands beside it on its line.
pub(crate) struct Mention<'t> {
    pub bytes: Range<usize>,
    pub line: u32,
    pub spelling: Spelling,
    pub before: &'t str,
    pub word: &'t str,
    pub after: &'t str,
}

type Ranked = Option<(Reason, Rank)>;

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_identifier_char).len()..]
}

impl<'t> Mention<'t> {
    pub fn at(source: &'t Source, bytes: Range<usize>, spelling: Spelling) -> Self {
        let (text, line) = (&source.text, source.line_of(bytes.start));
        let whole = source.line_range(line);
        let start = text.floor_char_boundary(whole.start.max(bytes.start.saturating_sub(REACH)));
        let end = text.floor_char_boundary(whole.end.min(bytes.end + REACH)).max(bytes.end);
        Mention {
            line,
            spelling,
            before: &text[start..bytes.start],
            word: &text[bytes.clone()],
            after: &text[bytes.end..end],
            bytes,
        }
    }

    /// The `a` of `a.name`, `a::name`, `a:name` or `a().name`.
    pub fn receiver(&self) -> &'t str {
        let rest = self.before.trim_end_matches(['.', ':', '#', '?', '!', '-', '>']);
        if rest.len() < self.before.len() { last_word(rest.trim_end_matches("()")) } else { "" }
    }

    /// Whether it has the `!` of `fire!`. An exclamation mark after `fire` may be punctuation.
    pub fn has_marks_of(&self, name: &str) -> bool {
        let (prefix, suffix) = name.split_once(bare_name(name)).unwrap_or_default();
        self.spelling != Spelling::Own
            || (self.after.starts_with(suffix.trim_end_matches('='))
                && (prefix == "@" || self.before.ends_with(prefix)))
    }

    /// `{@link name}`, `@see Owner#name` or ``[`name`]``
    pub fn is_link_to(&self, subject: &Subject) -> bool {
        let lead =
            self.before.trim_end_matches(|c: char| is_identifier_char(c) || ".:#".contains(c));
        let is_link = ["{@link ", "{@linkcode ", "{@linkplain ", "@see ", "@throws ", "[`"]
            .iter()
            .any(|start| lead.ends_with(start))
            && !self.after.starts_with(['/', '-']);
        is_link
            && if self.receiver().is_empty() {
                !subject.is_member || self.before.ends_with('#')
            } else {
                self.is_qualified(subject) || self.receiver() == "Self"
            }
    }

    fn is_qualified(&self, subject: &Subject) -> bool {
        let receiver = self.receiver();
        !receiver.is_empty()
            && if subject.is_member {
                subject.owners.iter().any(|owner| owner == receiver)
            } else {
                subject.path.split(['/', '.']).any(|part| part == receiver)
            }
    }

    /// Whether a string holds nothing else, or a path to it.
    fn is_whole(&self) -> bool {
        let is_path = |c: char| is_identifier_char(c) || ".:/#$-".contains(c);
        let quotes = ['"', '\'', '`'];
        let is_symbol = self.before.ends_with(':') && !self.before.ends_with("::");
        is_symbol
            || (self.before.trim_end_matches(is_path).ends_with(quotes)
                && self.after.trim_start_matches(['!', '?']).starts_with(quotes))
    }

    /// Whether it is in `{…}`, `<%…%>` or `@…`, or in the value of a directive.
    fn is_in_expression(&self) -> bool {
        let is_open = |open: &str, close: &str| self.before.rfind(open) > self.before.rfind(close);
        let attribute = self
            .before
            .rsplit_once("=\"")
            .filter(|(_, value)| !value.contains('"'))
            .map(|(name, _)| name.rsplit(' ').next().unwrap_or(name));
        let is_directive = attribute.is_some_and(|name| {
            name.starts_with(['@', '#', '[', '(', '*'])
                || name.contains(':')
                || name.starts_with("v-")
                || name.starts_with("on")
                || name == "path"
        });
        is_open("{", "}")
            || is_open("<%", "%>")
            || is_directive
            || self.before.ends_with(['<', '@'])
            || [" :", " bind:", " class:", " use:", " v-bind:"]
                .iter()
                .any(|shorthand| self.before.ends_with(shorthand))
            || self.before.ends_with("</")
    }
}

/// What once was is not rewritten when a name changes.
pub fn is_history(path: &str) -> bool {
    let is_record = |part: &str| {
        is_among(
            part,
            "changelog changes history news releases release-notes whatsnew whats_new upgrading upgrade migrations migrate alembic",
        )
    };
    RelPath::new(&path.to_lowercase()).without_extension().split('/').any(is_record)
        && (!is_code(path) || path.contains("migrat") || path.contains("alembic"))
}

pub(crate) fn in_comment(mention: &Mention) -> Ranked {
    (mention.spelling == Spelling::Own).then_some((Reason::Comment, Rank::Unlikely))
}

pub(crate) fn in_string(subject: &Subject, mention: &Mention) -> Ranked {
    let is_reflected = REFLECTION
        .split(' ')
        .any(|call| mention.before.contains(&format!("{call}(")) && has_word(mention.before, call));
    let is_formatted =
        mention.before.ends_with('.') && mention.is_in_expression() && subject.is_member;
    let (is_whole, is_telling) = (mention.is_whole(), subject.is_rare() && subject.is_compound());
    let names_owner = subject.owners.iter().any(|owner| has_word(mention.before, owner));
    let rank = match mention.spelling {
        Spelling::Own
            if is_whole
                && (mention.is_qualified(subject)
                    || (is_reflected && (subject.is_rare() || names_owner))) =>
        {
            Rank::Likely
        }
        Spelling::Own
            if is_telling
                && (is_formatted || (is_whole && subject.is_member && subject.is_data)) =>
        {
            Rank::Likely
        }
        Spelling::Own
            if is_reflected && is_whole
                || is_formatted
                || subject.is_compound() && is_whole
                || is_telling =>
        {
            Rank::Possible
        }
        Spelling::Own => Rank::Unlikely,
        _ if is_whole || is_formatted => Rank::Possible,
        _ => return None,
    };
    Some((Reason::String, rank))
}

/// `is_bound` if the template is a component's, whose script has the name.
pub(crate) fn in_template(subject: &Subject, mention: &Mention, is_bound: bool) -> Ranked {
    let is_access = mention.before.ends_with(['.', '>']) && !mention.receiver().is_empty()
        || mention.before.ends_with("{{.")
        || mention.before.ends_with(" .");
    let is_telling = subject.is_rare() && (subject.is_compound() || mention.is_in_expression());
    // Alone, a getter's one word is far more often a key or a part of a URL.
    let is_plain_word = mention.spelling == Spelling::Property
        && !is_access
        && !mention.word.contains(char::is_uppercase)
        && !mention.before.contains("*{");
    let rank = match (mention.is_in_expression(), is_access) {
        _ if is_plain_word => {
            if mention.is_whole() {
                Rank::Possible
            } else {
                Rank::Unlikely
            }
        }
        (true, false) if is_bound && !subject.is_member => Rank::Likely,
        (_, true)
            if subject.is_member && (is_telling || subject.resembles_owner(mention.receiver())) =>
        {
            Rank::Likely
        }
        (true, _) if is_telling && (subject.is_member || subject.is_compound()) => Rank::Likely,
        (true, _) => Rank::Possible,
        (false, _) if subject.is_compound() => Rank::Possible,
        _ if mention.spelling == Spelling::Own || mention.is_whole() => Rank::Unlikely,
        _ => return None,
    };
    Some((Reason::Template, rank))
}

/// For a file that no grammar reads.
pub(crate) fn in_file(subject: &Subject, mention: &Mention, source: &Source, role: Role) -> Ranked {
    let (extension, is_own) =
        (RelPath::new(&source.path).extension(), mention.spelling == Spelling::Own);
    let is_telling = subject.is_rare() && subject.is_compound();
    if is_among(extension, TEMPLATES) {
        in_template(subject, mention, false)
    } else if role == Role::Docs || source.language() == Language::Markdown {
        let is_marked =
            mention.before.matches('`').count() % 2 == 1 || mention.before.ends_with("``");
        let is_meant = mention.is_qualified(subject)
            || (subject.is_unique && (subject.is_compound() || is_marked));
        is_own.then_some((Reason::Document, if is_meant { Rank::Possible } else { Rank::Unlikely }))
    } else if is_code(&source.path) || source.text.starts_with("#!") {
        let is_used = mention.after.starts_with('(')
            || mention.before.ends_with('.')
            || has_word(mention.before, "import");
        let rank = if subject.is_rare() && (is_used || is_telling) {
            Rank::Likely
        } else if is_used {
            Rank::Possible
        } else {
            Rank::Unlikely
        };
        is_own.then_some((Reason::Script, rank))
    } else {
        let is_setting = is_telling && subject.is_data && mention.after.starts_with(['=', ':']);
        let rank = if is_own && (mention.is_qualified(subject) || is_setting) {
            Rank::Likely
        } else if subject.is_compound() {
            Rank::Possible
        } else {
            Rank::Unlikely
        };
        (is_own || subject.is_compound()).then_some((Reason::Config, rank))
    }
}
