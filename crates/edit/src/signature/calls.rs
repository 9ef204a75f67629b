//! Gives each call the arguments of the new signature.

use graphflow_graph::{EdgeKind, Family, Language, NodeId, SymbolKind};
use graphflow_occurrences::{Arity, Call, Codebase, Form, Rank, Reason, Source, Survey};
use graphflow_syntax::document::{Context, ImportKind, ItemKind, List, SiteKind};
use graphflow_text::{has_word, is_among, is_identifier_char, word_offsets};

use super::{Step, is_import, lists, variable_sites};
use crate::imports::{ImportEdits, binds, imports_of, new_import};
use crate::{Outcome, Result, moves, refuse};

const GO_PACKAGES: &str =
    "bytes context errors fmt io log math net os regexp sort strconv strings sync testing time";
/// What a type or a value can name with no import.
const BUILTINS: &str = "any bool byte error float32 float64 int int32 int64 uint uint32 uint64 rune string str float list dict set tuple bytes object type boolean long double char short Object String Integer Boolean Long Option Some None Vec Box Default usize isize u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 Promise Array Record Date Map Set Error undefined std java";

pub(super) struct CallEditor<'e, 's> {
    pub codebase: &'e mut Codebase<'s>,
    pub function: NodeId,
    pub family: &'e [NodeId],
    pub classes: &'e [NodeId],
    pub arity: &'e Arity,
    pub step: &'e Step,
    pub outcome: &'e mut Outcome,
    pub imports: ImportEdits,
}

fn label(language: Language, name: &str) -> Option<String> {
    match language {
        Language::Python => Some(format!("{name}=")),
        Language::Kotlin => Some(format!("{name} = ")),
        Language::CSharp | Language::Php | Language::Swift => Some(format!("{name}: ")),
        _ => None,
    }
}

impl CallEditor<'_, '_> {
    pub fn edit_all(&mut self, surveys: &[Survey]) -> Result<()> {
        let mut calls = self.delegations()?;
        for one in surveys.iter().flat_map(|survey| &survey.proven).filter(|one| !is_import(one)) {
            let (source, at) = (self.codebase.source(one.file), one.bytes.start);
            let is_class = one.targets.iter().any(|target| self.classes.contains(target));
            let is_export = source.context_at(at) == Some(Context::String)
                || source.document.as_ref().is_some_and(|document| document.is_export_item(at))
                || matches!(one.form, Form::ShorthandKey(_));
            match self
                .codebase
                .call(&source, at, one.used, self.arity)
                .filter(|_| one.form == Form::Use(EdgeKind::Calls))
            {
                Some(call) => calls.push((
                    one.file,
                    at,
                    Call { receivers: if is_class { 0 } else { call.receivers }, ..call },
                )),
                None if one.form == Form::Use(EdgeKind::Calls) => {
                    self.note(&source, at, Reason::Arguments, Rank::Likely)
                }
                None if is_class && source.text[one.bytes.end..].starts_with("::new") => {
                    self.note(&source, at, Reason::PassedOn, Rank::Likely)
                }
                None if is_class || is_export => {}
                None => {
                    let is_optional = matches!(self.step, Step::Add { declaration, .. } if declaration.is_optional());
                    self.note(
                        &source,
                        at,
                        Reason::PassedOn,
                        if is_optional { Rank::Possible } else { Rank::Likely },
                    );
                }
            }
        }
        // An inner call is edited before the argument that holds it moves.
        calls.sort_by_key(|(file, at, _)| (*file, std::cmp::Reverse(*at)));
        calls.dedup_by_key(|(file, at, _)| (*file, *at));
        let overloads = self.other_constructors()?;
        for (file, at, call) in calls {
            let source = self.codebase.source(file);
            let fits = |arity: &Arity| arity.mismatch(&source, &call).is_none();
            match (overloads.iter().any(fits), fits(self.arity)) {
                (true, true) => self.note(&source, at, Reason::Ambiguous, Rank::Likely),
                (true, false) => {}
                (false, _) => {
                    if self.edit(&source, at, &call)?.is_none() {
                        self.note(&source, at, Reason::Arguments, Rank::Likely);
                    }
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, source: &Source, at: usize, reason: Reason, rank: Rank) {
        self.outcome.leftovers.push(source.leftover(at, reason, rank));
    }

    fn other_constructors(&self) -> Result<Vec<Arity>> {
        let (own, source) = (
            self.codebase.snapshot.store.symbol(self.function)?,
            self.codebase.source(self.function.file()),
        );
        let others = source.symbols.iter().filter(|other| {
            !self.classes.is_empty()
                && other.parent == own.parent
                && other.name == own.name
                && other.key != own.key
        });
        Ok(others
            .filter_map(|other| self.codebase.arity(NodeId::new(source.file, other.key)))
            .collect())
    }

    /// The calls `super(…)` in subclasses, and `this(…)` in the class itself.
    fn delegations(&mut self) -> Result<Vec<(graphflow_graph::FileId, usize, Call)>> {
        let (store, mut calls) = (self.codebase.snapshot.store, Vec::new());
        let mut callers = Vec::from_iter(self.classes.first().map(|&class| (class, "this")));
        for &class in self.classes {
            callers.extend(
                store
                    .edges_to(class)?
                    .into_iter()
                    .filter(|edge| edge.kind == EdgeKind::Inherits && !edge.source.is_file())
                    .map(|edge| (edge.source, "super")),
            );
        }
        self.codebase.load(callers.iter().map(|(class, _)| class.file()))?;
        for (class, keyword) in callers {
            let source = self.codebase.source(class.file());
            let is_inside = |at: usize| {
                source
                    .symbols
                    .iter()
                    .rfind(|symbol| {
                        symbol.kind.is_type() && symbol.span.contains(source.line_of(at))
                    })
                    .is_some_and(|symbol| symbol.key == class.key())
            };
            let is_call = |at: &usize| {
                is_inside(*at)
                    && source.text[at + keyword.len()..].starts_with('(')
                    && matches!(source.family(), Some(Family::Script | Family::Jvm))
            };
            let found = Vec::from_iter(
                word_offsets(&source.text, keyword).filter(is_call).filter_map(|at| {
                    Some((source.file, at, self.codebase.call(&source, at, None, self.arity)?))
                }),
            );
            if found.is_empty()
                && keyword == "super"
                && !self.classes.contains(&class)
                && source.family() != Some(Family::Python)
                && self.arity.names.is_empty()
            {
                let line = store.symbol(class)?.line;
                self.note(&source, source.line_range(line).start, Reason::Arguments, Rank::Likely);
            }
            calls.extend(found);
        }
        Ok(calls)
    }

    /// `None` if it cannot be done.
    fn edit(&mut self, source: &Source, name_at: usize, call: &Call) -> Result<Option<()>> {
        let language = source.language();
        // What follows a spread argument has no known position, so only those before it can be edited.
        let known = call
            .list
            .items
            .iter()
            .take_while(|item| !matches!(item.kind, ItemKind::Rest | ItemKind::NamedRest))
            .cloned()
            .collect();
        let head =
            Call { list: List { items: known, ..call.list.clone() }, receivers: call.receivers };
        let given = self.arity.assign(source, &head).unwrap_or_default();
        if head.list.items.len() < call.list.items.len()
            && !self
                .step
                .is_within(given.iter().zip(0..).take_while(|(own, at)| **own == Some(*at)).count())
        {
            let needs_nothing = matches!(self.step, Step::Add { at, declaration, value: None } if declaration.is_optional() && *at >= self.arity.names.len() && !self.arity.takes_more);
            return Ok(needs_nothing.then_some(()));
        }
        let (list, first, patch) = (&call.list, call.receivers, &mut self.outcome.patch);
        let positional = head.list.items[first.min(head.list.items.len())..]
            .iter()
            .take_while(|item| item.name.is_none() || language == Language::Swift)
            .count();
        match self.step {
            Step::Add { at, declaration, value } => {
                let shifts_others = positional > *at && *at <= self.arity.positional;
                let line = source.line_of(name_at);
                let is_inside = source.symbols.iter().any(|symbol| {
                    symbol.span.contains(line)
                        && symbol.kind != SymbolKind::Field
                        && self.family.contains(&NodeId::new(source.file, symbol.key))
                });
                let inherited = is_inside.then(|| declaration.variable());
                let Some(value) = inherited
                    .or(value.clone())
                    .or(declaration.default.clone().filter(|_| shifts_others))
                else {
                    if declaration.is_optional() && !shifts_others {
                        return Ok(Some(()));
                    }
                    refuse!(
                        "what do the existing calls pass for `{}`, as at {}:{line}? Add \"with the value `…`\"",
                        declaration.name,
                        source.path
                    );
                };
                match label(language, &declaration.name) {
                    Some(label) if language == Language::Swift => lists::insert(
                        source,
                        patch,
                        list,
                        (first + at).min(list.items.len()),
                        &(label + &value),
                    ),
                    Some(label) if positional < *at || *at > self.arity.positional => {
                        lists::insert(source, patch, list, list.items.len(), &(label + &value))
                    }
                    _ if positional >= *at => {
                        lists::insert(source, patch, list, first + at, &value)
                    }
                    _ if source.family() == Some(Family::Script) => lists::insert(
                        source,
                        patch,
                        list,
                        list.items.len(),
                        &("undefined, ".repeat(at - positional) + &value),
                    ),
                    _ => return Ok(None),
                }
                if !is_inside {
                    import_names(
                        self.codebase,
                        &self.codebase.source(self.function.file()),
                        source,
                        &value,
                        &mut self.imports,
                    );
                }
            }
            Step::Remove(parameter) => {
                let Some(at) =
                    given.iter().position(|own| *own == Some(*parameter)).map(|at| first + at)
                else {
                    return Ok(Some(()));
                };
                lists::remove(source, patch, list, at);
                let bytes = list.items[at].bytes.clone();
                let sites =
                    source.document.iter().flat_map(|document| &document.sites).filter(|site| {
                        bytes.contains(&site.bytes.start) && matches!(site.kind, SiteKind::Local(_))
                    });
                // A variable with no other use is an error in Go, and in strict TypeScript.
                let unused = Vec::from_iter(
                    sites.map(|site| variable_sites(source, &site.bytes)).filter(|all| {
                        all.len() == 2 && matches!(language, Language::Go | Language::TypeScript)
                    }),
                );
                unused.into_iter().for_each(|all| {
                    self.note(
                        source,
                        all[0],
                        Reason::NowUnused,
                        if language == Language::Go { Rank::Likely } else { Rank::Possible },
                    )
                });
                if source.text[bytes.clone()].contains('(') {
                    self.note(source, bytes.start, Reason::DroppedCall, Rank::Possible);
                }
            }
            Step::Reorder(order) => {
                let count = positional.min(order.len());
                if order[..count].iter().all(|&old| old < count) {
                    lists::permute(
                        source,
                        patch,
                        list,
                        &Vec::from_iter(first..first + count),
                        &order[..count],
                    );
                    return Ok(Some(()));
                }
                for (old, item) in list.items[first..first + count]
                    .iter()
                    .enumerate()
                    .skip_while(|(old, _)| order[*old] == *old)
                {
                    let Some(label) = label(language, &self.arity.names[old]) else {
                        return Ok(None);
                    };
                    patch.insert(source, item.bytes.start, label);
                }
            }
        }
        Ok(Some(()))
    }
}

/// Gives `user` the names in `code` that the function's own file has.
pub(super) fn import_names(
    codebase: &Codebase,
    home: &Source,
    user: &Source,
    code: &str,
    imports: &mut ImportEdits,
) {
    let unquoted = String::from_iter(code.split(['"', '\'']).step_by(2));
    let roots = unquoted
        .split(|c: char| !is_identifier_char(c) && c != '.')
        .filter_map(|path| path.split('.').next());
    for name in roots.filter(|name| !name.is_empty() && !binds(user, name)) {
        if let Some(import) = moves::import_for(codebase, home, &user.path, name) {
            imports.add(&user.path, import);
        } else if user.family() == Some(Family::Go) && unquoted.contains(&format!("{name}.")) {
            let known = codebase
                .sources()
                .iter()
                .flat_map(|source| imports_of(source))
                .find(|import| import.local == name);
            known
                .or(is_among(name, GO_PACKAGES)
                    .then(|| new_import(name, ImportKind::Module, "", &[])))
                .into_iter()
                .for_each(|import| imports.add(&user.path, import));
        }
    }
}

/// Lists the edits that bring in a name which is not in scope there.
pub(super) fn note_unbound(
    codebase: &Codebase,
    outcome: &mut Outcome,
    broken: &[(String, u32, String)],
) {
    for source in codebase.sources() {
        let mut growth = 0;
        for edit in outcome.patch.edits_of(&source) {
            let first = source.line_of(edit.bytes.start).saturating_add_signed(growth);
            let added = edit.text.matches('\n').count() as u32;
            growth += added as i32 - source.text[edit.bytes.clone()].matches('\n').count() as i32;
            let brings = |(path, line, name): &(String, u32, String)| {
                *path == source.path
                    && (first..=first + added).contains(line)
                    && has_word(&edit.text, name)
                    && !is_among(name, BUILTINS)
            };
            outcome.leftovers.extend(
                broken.iter().any(brings).then(|| {
                    source.leftover(edit.bytes.start, Reason::ValueNotInScope, Rank::Likely)
                }),
            );
        }
    }
}
