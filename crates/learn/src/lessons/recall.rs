//! Finds the lessons about some lines. The work grows with those lines, not with what is stored:
//! keys made from them give candidates, and each is then checked against where its code is now.

use graphflow_error::Result;
use graphflow_graph::RelPath;
use graphflow_navigate::Node;
use graphflow_snapshot::Snapshot;
use graphflow_snapshot::learned::{Note, Touched};
use graphflow_state::{Key, Lesson, Memory, Subject};
use graphflow_text::one_line;
use rustc_hash::FxHashSet;

use super::fingerprint::{likeness, sketch};
use super::track::{CurrentPlace, LEAST_LIKENESS, State, locate};
use super::{MAX_CHARS, MAX_SUBJECTS};

/// How many candidates may turn out to be about other code.
const MAX_MISSES: usize = 24;
/// Only this much code is searched for lessons that were written when it had another name or path.
const MAX_SKETCHED: usize = 48;

/// At most `limit`: the latest about each piece of `touched` in turn, and then the older ones.
/// A lesson whose code is gone comes back only for one of `names`.
pub fn about(
    snapshot: &Snapshot,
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
    let (nodes, mut leads) = (nodes_of(snapshot, touched)?, Vec::new());
    let ids = nodes.iter().map(|node| node.anchor(snapshot)).collect::<Result<Vec<_>, _>>()?;
    let sketches = nodes
        .iter()
        .take(MAX_SKETCHED)
        .map(|node| sketch(snapshot, node))
        .collect::<Result<Vec<_>, _>>()?;
    for (at, (node, id)) in nodes.iter().zip(&ids).enumerate() {
        leads.push((Key::Anchor(id), None));
        let is_whole = matches!(node, Node::File(file) if touched.iter().any(|one| one.file == *file && one.is_whole()));
        leads.extend(is_whole.then_some((Key::File(id), None)));
        if let Some(sketch) = sketches.get(at) {
            let keys =
                Key::of_sketch(sketch).chain(node.symbol().map(|symbol| Key::Name(&symbol.name)));
            leads.extend(keys.map(|key| (key, Some(&sketch[..]))));
        }
    }
    leads.extend(names.iter().map(|name| (Key::Name(name), None)));
    let mut search = Search {
        snapshot,
        touched,
        names: &names,
        misses: 0,
        found: FxHashSet::default(),
        notes: Vec::new(),
    };
    let mut queues = Vec::new();
    for (key, sketch) in leads {
        let subject_of = |subject: &Subject| {
            subject.has(key) && sketch.is_none_or(|sketch| is_like(subject, sketch))
        };
        let mut lessons = memory.lessons_by(key, limit, subject_of)?;
        lessons.reverse();
        queues.extend((!lessons.is_empty()).then_some(lessons));
    }
    while !queues.is_empty() && search.notes.len() < limit && search.misses < MAX_MISSES {
        let mut queue = queues.remove(0);
        if let Some(lesson) = queue.pop() {
            search.check(&lesson)?;
            queues.push(queue);
        }
    }
    Ok(search.notes)
}

fn is_like(subject: &Subject, sketch: &[u32]) -> bool {
    subject
        .versions()
        .filter_map(|version| version.print.as_ref())
        .any(|print| likeness(&print.sketch, sketch) >= LEAST_LIKENESS)
}

/// Under its first subject.
pub fn note(snapshot: &Snapshot, lesson: &Lesson) -> Result<Option<Note>> {
    lesson
        .about
        .first()
        .map(|subject| note_on(snapshot, lesson, subject, locate(snapshot, subject)?))
        .transpose()
}

/// The symbols, then the files, then the folders that hold any of the lines.
fn nodes_of(snapshot: &Snapshot, touched: &[Touched]) -> Result<Vec<Node>> {
    let (mut symbols, mut seen, mut files, mut folders) =
        (Vec::new(), FxHashSet::default(), Vec::new(), Vec::new());
    for one in touched {
        let all = snapshot.symbols(one.file)?;
        let own =
            all.iter().filter(|symbol| one.meets(symbol.file, symbol.span)).take(MAX_SKETCHED);
        symbols.extend(own.filter(|symbol| seen.insert(symbol.id())).cloned().map(Node::Symbol));
        files.extend((!files.contains(&one.file)).then_some(one.file));
        let path = &snapshot.file(one.file)?.path;
        for folder in RelPath::new(path).ancestors() {
            folders.extend((!folders.contains(&folder)).then_some(folder));
        }
    }
    let around = files.into_iter().map(Node::File).chain(folders.into_iter().map(Node::folder));
    Ok(symbols.into_iter().chain(around).collect())
}

struct Search<'s> {
    snapshot: &'s Snapshot<'s>,
    touched: &'s [Touched],
    names: &'s [&'s str],
    misses: usize,
    /// The notes' texts, and the ids of the lessons that stand for them.
    found: FxHashSet<String>,
    notes: Vec<Note>,
}

impl Search<'_> {
    fn check(&mut self, lesson: &Lesson) -> Result<()> {
        let marks = [&lesson.text, lesson.merged_into.as_ref().unwrap_or(&lesson.id)];
        if marks.iter().any(|mark| self.found.contains(*mark)) {
            return Ok(());
        }
        for subject in lesson.about.iter().take(MAX_SUBJECTS) {
            let place = locate(self.snapshot, subject)?;
            let is_named =
                || subject.versions().any(|version| self.names.contains(&version.short_name()));
            if place
                .node
                .as_ref()
                .map_or_else(is_named, |node| is_touched(self.snapshot, node, self.touched))
            {
                self.found.extend(marks.map(String::clone));
                self.notes.push(note_on(self.snapshot, lesson, subject, place)?);
                return Ok(());
            }
        }
        self.misses += 1;
        Ok(())
    }
}

pub fn is_touched(snapshot: &Snapshot, node: &Node, touched: &[Touched]) -> bool {
    touched.iter().any(|one| match node {
        Node::Symbol(symbol) => one.meets(symbol.file, symbol.span),
        Node::File(file) => one.file == *file,
        Node::Folder(folder) => snapshot.file(one.file).is_ok_and(|file| {
            folder.is_empty()
                || file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
        }),
    })
}

fn note_on(
    snapshot: &Snapshot,
    lesson: &Lesson,
    subject: &Subject,
    place: CurrentPlace,
) -> Result<Note> {
    Ok(Note {
        id: one_line(&lesson.id, MAX_CHARS),
        text: one_line(&lesson.text, MAX_CHARS),
        about: place.anchor(snapshot, subject)?,
        caveat: match place.state {
            State::Current => "",
            State::Changed => "its code has changed since",
            State::Gone => "its code is gone",
        },
    })
}
