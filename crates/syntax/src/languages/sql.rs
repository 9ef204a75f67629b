//! SQL: what a file creates, and the tables, columns and routines that it names.
//!
//! Dialects differ too much for one grammar, so statements are read from their keywords. Names are
//! bound in lower case.

use std::sync::LazyLock;

use graphflow_graph::{EdgeKind, Span, SymbolKind};
use graphflow_text::{is_among, one_line};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::extract::{Draft, Outline, Reader};
use crate::facts::{DefId, Expr, ExprId, ScopeId, Use};
use crate::{Input, Parsed, secrets};

/// Words that can follow a table without being its alias, or a parenthesis without being a call.
const KEYWORDS: &str = "select from where join inner left right full cross natural outer on using group order having \
    limit offset union except intersect set values returning window for as and or not in exists with when then else \
    end into default lateral only if of cascade add drop alter rename begin return returns check key unique primary";
const CONSTRAINTS: &str =
    "constraint primary foreign unique check key index exclude like fulltext spatial period";

#[derive(Clone, Copy)]
struct Token<'t> {
    text: &'t str,
    start: usize,
    line: u32,
    is_name: bool,
}

/// Names, which may be quoted, and signs. Comments and literals are left out.
fn tokens(text: &str) -> Vec<Token<'_>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"--.*|(?s:/\*.*?\*/)|'(?:[^'\\]|\\[^']|\\'[^,);\s]|\\)*'|"([^"\n]+)"|`([^`\n]+)`|\[([\pL_][^\]\n]*)\]|([\pL_][\w$]*)|(\$\w*\$|[().,;])|[@:$]?\w+"#;
        Regex::new(pattern).expect("it is valid")
    });
    let (mut line, mut counted) = (1, 0);
    let all = TOKEN.captures_iter(text).filter_map(|found| {
        let token = found.iter().skip(1).flatten().next()?;
        line += text[counted..token.start()].matches('\n').count() as u32;
        counted = token.start();
        Some(Token {
            text: token.as_str(),
            start: token.start(),
            line,
            is_name: found.get(5).is_none(),
        })
    });
    all.collect()
}

pub(crate) fn read(Input { path, text, .. }: Input) -> Parsed {
    let plain = Parsed::plain(path, text, None);
    let text = &*secrets::blank(text, &plain.secrets);
    let (all, mut draft) = (tokens(text), Draft::new(&Reader::PLAIN));
    let mut rest = &all[..];
    while !rest.is_empty() {
        let tokens;
        (tokens, rest) = rest.split_at(statement_length(rest));
        let words = Vec::from_iter(tokens.iter().map(|token| token.text.to_lowercase()));
        Statement { text, tokens, words, draft: &mut draft, owner: None }.read();
    }
    Parsed { secrets: plain.secrets, ..draft.finish(text) }
}

/// A routine's body has semicolons of its own. It ends with its quotes, or else where the next thing is created.
fn statement_length(tokens: &[Token]) -> usize {
    let is = |token: &Token, words: &str| {
        words.split(' ').any(|word| word.eq_ignore_ascii_case(token.text))
    };
    let is_routine = is(&tokens[0], "create")
        && tokens.iter().take(8).any(|token| is(token, "function procedure proc trigger"));
    let (mut quote, mut in_block) = (None, false);
    let end = tokens.iter().enumerate().skip(1).find_map(|(at, token)| {
        let (before, starts_line) = (&tokens[at - 1], token.line > tokens[at - 1].line);
        match quote {
            Some(open) => quote = Some(open).filter(|open| *open != token.text),
            None if before.text == ";" && !in_block => return Some(at),
            None if starts_line
                && (is(token, "go delimiter")
                    || (is(token, "create")
                        && (!in_block
                            || is(before, "end ;") && is(&tokens[at.max(2) - 2], "end ;")))) =>
            {
                return Some(at);
            }
            None if token.text.starts_with('$')
                && !in_block
                && !is(before, "delimiter")
                && !is(&tokens[0], "delimiter") =>
            {
                quote = Some(token.text)
            }
            None => in_block |= is_routine && is(token, "begin"),
        }
        None
    });
    end.unwrap_or(tokens.len())
}

struct Statement<'s> {
    text: &'s str,
    tokens: &'s [Token<'s>],
    /// The tokens in lower case.
    words: Vec<String>,
    draft: &'s mut Draft,
    owner: Option<DefId>,
}

impl Statement<'_> {
    fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", String::as_str)
    }

    fn is_name(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| {
            token.is_name
                && (!is_among(self.word(at), KEYWORDS)
                    || self.text[..token.start].ends_with(['"', '`', '[']))
        })
    }

    /// `schema.name` from `at` on, without a default schema, and the position of its last part.
    fn qualified(&self, mut at: usize) -> Option<(String, usize)> {
        while is_among(self.word(at), "if not exists only") {
            at += 1;
        }
        self.is_name(at).then_some(())?;
        let mut schema = "";
        while self.word(at + 1) == "." && self.tokens.get(at + 2)?.is_name {
            (schema, at) = (self.word(at), at + 2);
        }
        let is_default = schema.is_empty() || is_among(schema, "public dbo main");
        Some((
            if is_default {
                self.word(at).to_owned()
            } else {
                format!("{schema}.{}", self.word(at))
            },
            at,
        ))
    }

    /// Defines the name at `at`, as all from `first` to `last`.
    fn define(
        &mut self,
        kind: SymbolKind,
        at: usize,
        [first, last]: [usize; 2],
        scope: ScopeId,
        bindings: &[&str],
    ) -> DefId {
        let [first, name, last] = [first, at, last].map(|at| self.tokens[at]);
        let head = self.text[first.start..].lines().next().unwrap_or_default();
        let outline = Outline {
            qualified_name: String::new(),
            span: Span { start: first.line, end: last.line },
            signature: one_line(&head[..head.floor_char_boundary(400)], 240)
                .trim_end_matches([' ', '(', ',', ';'])
                .to_owned(),
            doc: String::new(),
        };
        let id = self.draft.intern(name.text);
        let def = self.draft.add_def(kind, id, self.owner, name.line, outline);
        let target = self.draft.add(Expr::Def(def));
        for binding in bindings {
            let binding = self.draft.intern(binding);
            self.draft.bind(scope, binding, target);
        }
        def
    }

    fn refer(&mut self, expr: Expr, kind: EdgeKind, at: usize) -> ExprId {
        let (expr, line) = (self.draft.add(expr), self.tokens[at].line);
        let used = Use {
            expr,
            kind,
            line,
            owner: self.owner,
            in_type: false,
            call: ExprId::UNKNOWN,
            bytes: [0; 2],
        };
        self.draft.facts.uses.push(used);
        expr
    }

    fn refer_to(&mut self, name: &str, kind: EdgeKind, at: usize) -> ExprId {
        let name = self.draft.intern(name);
        self.refer(Expr::Name { name, scope: ScopeId::FILE }, kind, at)
    }

    fn refer_to_column(&mut self, table: ExprId, at: usize) {
        let name = self.draft.intern(&self.words[at]);
        self.refer(Expr::Member { of: table, name }, EdgeKind::References, at);
    }

    fn read(mut self) {
        let start = self.create().unwrap_or(0);
        let common =
            (1..self.words.len()).filter(|&at| self.word(at) == "as" && self.word(at + 1) == "(");
        let common = FxHashSet::from_iter(common.map(|at| self.words[at - 1].clone()));
        let (mut aliases, mut tables, mut taken) =
            (FxHashMap::default(), Vec::new(), FxHashSet::default());
        let is_attached =
            self.words.iter().take(6).any(|word| is_among(word, "index trigger policy"));
        let mut in_list = false;
        for at in start..self.words.len() {
            let word = self.word(at);
            let starts_table =
                is_among(word, "from join into update table references truncate view")
                    || (word == "on" && is_attached && tables.is_empty())
                    || (word == "," && in_list);
            let starts_routine = is_among(word, "call exec execute function procedure")
                && !is_among(self.word(at + 1), "function procedure");
            in_list = (word == "from" || in_list)
                && (word == "from" || word == "as" || !is_among(word, KEYWORDS))
                && !["(", ")", ";"].contains(&word);
            let lists_columns = is_among(word, "into references on");
            let Some((name, last)) = self.qualified(at + 1).filter(|(name, _)| {
                (starts_table || starts_routine) && !common.contains(name) && name != "table"
            }) else {
                continue;
            };
            taken.extend(at + 1..=last);
            let is_call = starts_routine
                || (self.word(last + 1) == "(" && !lists_columns && self.word(at) != "table");
            let table = self.refer_to(
                &name,
                if is_call { EdgeKind::Calls } else { EdgeKind::References },
                last,
            );
            let alias = last + 1 + usize::from(self.word(last + 1) == "as");
            for at in [last, alias].into_iter().filter(|&at| self.is_name(at)) {
                aliases.insert(self.words[at].clone(), table);
            }
            if lists_columns && self.word(last + 1) == "(" {
                let columns = Vec::from_iter(
                    (last + 2..self.words.len()).take_while(|&at| self.word(at) != ")"),
                );
                columns
                    .into_iter()
                    .filter(|&at| self.tokens[at].is_name)
                    .for_each(|at| self.refer_to_column(table, at));
            }
            tables.push(table);
        }
        for at in (start..self.words.len()).filter(|at| !taken.contains(at)) {
            let Some((name, last)) =
                self.qualified(at).filter(|_| self.is_name(at) && self.word(at.max(1) - 1) != ".")
            else {
                continue;
            };
            match aliases.get(self.word(at)) {
                _ if self.word(last + 1) == "("
                    && !self.text[self.tokens[last].start..self.tokens[last + 1].start]
                        .ends_with('\n') =>
                {
                    _ = self.refer_to(&name, EdgeKind::Calls, last)
                }
                Some(&table) if last == at + 2 => self.refer_to_column(table, last),
                // With one table, a bare name can be only its column.
                None if last == at
                    && tables.len() == 1
                    && self.owner.is_none_or(|owner| self.draft.facts[owner].body.is_none())
                    && self.word(0) != "insert" =>
                {
                    self.refer_to_column(tables[0], at)
                }
                _ => {}
            }
        }
    }

    /// Defines what the statement creates, and returns the position after its name.
    fn create(&mut self) -> Option<usize> {
        (self.word(0) == "create").then_some(())?;
        let (keyword, kind) =
            self.words.iter().enumerate().take(12).find_map(|(at, word)| match word.as_str() {
                "table" | "view" => Some((at, Some(SymbolKind::Table))),
                "function" | "procedure" | "proc" | "trigger" => {
                    Some((at, Some(SymbolKind::Function)))
                }
                "type" | "domain" => Some((at, Some(SymbolKind::TypeAlias))),
                "index" | "policy" | "schema" | "extension" => Some((at, None)),
                _ => None,
            })?;
        let (name, at) = self.qualified(keyword + 1)?;
        let any_schema = format!("*.{}", self.word(at));
        let def = self.define(
            kind?,
            at,
            [0, self.tokens.len() - 1],
            ScopeId::FILE,
            &[&name, &any_schema],
        );
        self.owner = Some(def);
        if self.word(keyword) == "table" && self.word(at + 1) == "(" {
            self.columns(def, at + 2);
        }
        Some(at + 1)
    }

    fn columns(&mut self, table: DefId, start: usize) {
        let (scope, mut first, mut depth) = (self.draft.add_scope(None), start, 0);
        let members = self.draft.add(Expr::Scope(scope));
        let def = &mut self.draft.facts.defs[table.index()];
        (def.body, def.value) = (Some(scope), members);
        for at in start..self.words.len() {
            depth += i32::from(self.word(at) == "(") - i32::from(self.word(at) == ")");
            if depth < 0 || (depth == 0 && self.word(at) == ",") {
                let (name, is_quoted) = (
                    self.words[first].clone(),
                    self.text[..self.tokens[first].start].ends_with(['"', '`', '[']),
                );
                if first < at
                    && self.tokens[first].is_name
                    && (is_quoted || !is_among(&name, CONSTRAINTS))
                {
                    self.define(SymbolKind::Field, first, [first, at - 1], scope, &[&name]);
                }
                first = at + 1;
            }
            if depth < 0 {
                break;
            }
        }
    }
}
