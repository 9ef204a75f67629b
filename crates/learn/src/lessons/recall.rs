//! Finds the lessons about some lines. The work grows with those lines, not with what is stored:
//! keys made from them give candidates, and each is then checked against where its code is now.

use anyhow::Result;
use graphflow_context::View;
use graphflow_context::past::{Note, Touched};
use graphflow_memory::{Key, Lesson, Memory};
use graphflow_navigate::Node;
use graphflow_text::one_line;
use rustc_hash::FxHashSet;

use super::print::sketch;
use super::track::{State, Whereabouts, locate};
use super::{MAX_CHARS, MAX_SUBJECTS};

const MAX_CHECKED: usize = 24;
/// Only this much code is searched for lessons that were written when it had another name or path.
const MAX_SKETCHED: usize = 48;

/// At most `limit`, those about the first of `touched` first, and then the latest.
/// A lesson whose code is gone comes back only for one of `names`.
pub fn about(
    view: &View,
    memory: &Memory,
    touched: &[Touched],
    names: &[String],
    limit: usize,
) -> Result<Vec<Note>> {
    let _reading = memory.reading()?;
    if !memory.has_tied_lessons()? {
        return Ok(Vec::new());
    }
    let names: Vec<&str> = names.iter().filter_map(|name| name.rsplit('.').next()).collect();
    let mut search = Search {
        view,
        memory,
        touched,
        names: &names,
        limit,
        checked: FxHashSet::default(),
        notes: Vec::new(),
    };
    let nodes = nodes_of(view, touched)?;
    for node in &nodes {
        let id = node.anchor(view)?;
        search.try_key(Key::Anchor(&id))?;
        if matches!(node, Node::File(file) if touched.iter().any(|one| one.file == *file && one.is_whole()))
        {
            search.try_key(Key::File(&id))?;
        }
    }
    names.iter().try_for_each(|name| search.try_key(Key::Name(name)))?;
    for node in nodes.iter().take(MAX_SKETCHED) {
        if !search.is_done() {
            Key::of_sketch(&sketch(view, node)?).try_for_each(|key| search.try_key(key))?;
            node.symbol().iter().try_for_each(|symbol| search.try_key(Key::Name(&symbol.name)))?;
        }
    }
    Ok(search.notes)
}

/// The lesson with all its subjects.
pub fn note(view: &View, lesson: &Lesson) -> Result<Option<Note>> {
    note_if(view, lesson, |_, _| true)
}

/// The symbols, then the files, then the folders that hold any of the lines.
fn nodes_of(view: &View, touched: &[Touched]) -> Result<Vec<Node>> {
    let (mut symbols, mut files, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    for one in touched {
        let all = view.symbols(one.file)?;
        let own =
            all.iter().filter(|symbol| one.meets(symbol.file, symbol.span)).take(MAX_SKETCHED);
        symbols.extend(own.cloned().map(Node::Symbol));
        files.extend((!files.contains(&one.file)).then_some(one.file));
        let path = &view.file(one.file)?.path;
        for folder in path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""]) {
            folders.extend((!folders.contains(&folder)).then_some(folder));
        }
    }
    let around = files.into_iter().map(Node::File).chain(folders.into_iter().map(Node::folder));
    Ok(symbols.into_iter().chain(around).collect())
}

struct Search<'s> {
    view: &'s View<'s>,
    memory: &'s Memory,
    touched: &'s [Touched],
    names: &'s [&'s str],
    limit: usize,
    checked: FxHashSet<String>,
    notes: Vec<Note>,
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.notes.len() >= self.limit || self.checked.len() >= MAX_CHECKED
    }

    fn try_key(&mut self, key: Key) -> Result<()> {
        if self.is_done() {
            return Ok(());
        }
        for id in self.memory.lessons_by(key, 2 * self.limit)? {
            if self.is_done() || !self.checked.insert(id.clone()) {
                continue;
            }
            let Some(lesson) = self.memory.lesson(&id)? else { continue };
            let note = note_if(self.view, &lesson, |name, found| match &found.node {
                Some(node) => is_touched(self.view, node, self.touched),
                None => self.names.contains(&name),
            })?;
            let is_new = |note: &Note| self.notes.iter().all(|known| known.text != note.text);
            self.notes.extend(note.filter(is_new));
        }
        Ok(())
    }
}

pub fn is_touched(view: &View, node: &Node, touched: &[Touched]) -> bool {
    touched.iter().any(|one| match node {
        Node::Symbol(symbol) => one.meets(symbol.file, symbol.span),
        Node::File(file) => one.file == *file,
        Node::Folder(folder) => view.file(one.file).is_ok_and(|file| {
            folder.is_empty()
                || file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
        }),
    })
}

/// A note under the first subject for which `is_wanted` holds, given its name and where it is.
fn note_if(
    view: &View,
    lesson: &Lesson,
    is_wanted: impl Fn(&str, &Whereabouts) -> bool,
) -> Result<Option<Note>> {
    let mut found = Vec::new();
    for subject in lesson.about.iter().take(MAX_SUBJECTS) {
        found.push((subject, locate(view, subject)?));
    }
    let wanted = found.iter().find(|(subject, found)| is_wanted(subject.short_name(), found));
    let Some((subject, Whereabouts { node, .. })) = wanted else { return Ok(None) };
    let about = match node {
        Some(node) => node.anchor(view)?,
        None => one_line(&subject.anchor(), MAX_CHARS),
    };
    let caveat = match super::state_of(found.iter().map(|(_, found)| found.state)) {
        State::Current => "",
        State::Changed => "its code has changed since",
        State::Gone => "its code is gone",
    };
    Ok(Some(Note {
        id: one_line(&lesson.id, MAX_CHARS),
        text: one_line(&lesson.text, MAX_CHARS),
        about,
        caveat,
    }))
}
