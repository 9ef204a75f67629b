//! Models' one-line summaries of symbols, files and folders. A summary belongs to the text that the
//! model was shown, so it follows that text through a move and lapses with an edit.

mod order;
mod passage;

use graphflow_graph::NodeId;
use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_snapshot::{Match, Result, Snapshot};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::Part;

use crate::Question;
pub use order::most_central_first;
pub use passage::Passage;

/// Stands before whatever a model wrote.
pub(crate) const MARK: &str = "≈";
const MATCHED_SUMMARIES: usize = 60;
/// More code than this with one name is not read to find which a summary is about.
const MAX_NAMESAKES: usize = 24;
/// A summary with this many of a question's words matches it fully.
const ENOUGH_TERMS: usize = 3;

#[derive(Clone, Copy)]
pub enum Subject<'s> {
    Symbol(&'s StoredSymbol),
    File(&'s FileRow),
    Folder(&'s str),
}

impl Subject<'_> {
    pub fn summary(self, snapshot: &Snapshot) -> Result<Option<String>> {
        let Some(summaries) = snapshot.summaries else { return Ok(None) };
        Ok(summaries.text(Passage::of(snapshot, self)?.key))
    }

    /// The end of a line about it in a pack, or nothing.
    pub(crate) fn remark(self, snapshot: &Snapshot) -> Result<String> {
        Ok(self.summary(snapshot)?.map_or(String::new(), |text| format!(" {MARK} {text}")))
    }
}

impl Passage {
    /// `None` if the anchor names nothing any more.
    pub fn at(snapshot: &Snapshot, id: &str) -> Result<Option<Passage>> {
        match anchor::resolve(snapshot, id) {
            Ok(Anchored::Symbol(symbol)) => {
                Passage::of(snapshot, Subject::Symbol(&symbol)).map(Some)
            }
            Ok(Anchored::Lines(file, _)) => Passage::of(snapshot, Subject::File(file)).map(Some),
            Ok(Anchored::Folder(_)) => {
                Passage::of(snapshot, Subject::Folder(id.trim_end_matches('/'))).map(Some)
            }
            Err(graphflow_snapshot::Error::UnknownAnchor(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The symbols and files whose present summaries have the words of the question's title, each
/// with a strength from 0 to 1.
pub(crate) fn described(snapshot: &Snapshot, question: &Question) -> Result<Vec<(NodeId, f64)>> {
    let Some(summaries) = snapshot.summaries.filter(|_| !question.is_name) else {
        return Ok(Vec::new());
    };
    let asked = question.terms.iter().filter(|term| term.in_title && term.part == Part::Word);
    let asked: Vec<&str> = asked.map(|term| term.text.as_str()).collect();
    let (mut found, mut best) = (Vec::new(), None);
    for hit in summaries.matching(&asked, MATCHED_SUMMARIES) {
        let terms = graphflow_text::terms(&hit.text);
        let shared = asked.iter().filter(|term| terms.iter().any(|own| own == *term)).count();
        let coverage = (shared as f64 / asked.len().min(ENOUGH_TERMS) as f64).min(1.0);
        for node in subjects_of(snapshot, &hit)? {
            let best: f64 = *best.get_or_insert(hit.score.max(f64::MIN_POSITIVE));
            found.push((node, coverage * (hit.score / best).powi(2)));
        }
    }
    Ok(found)
}

fn subjects_of(snapshot: &Snapshot, hit: &Match) -> Result<Vec<NodeId>> {
    let (mut symbols, mut files) = (Vec::new(), Vec::new());
    if !hit.qualified_name.is_empty() {
        symbols = snapshot.store.symbols_named(&hit.name)?;
        symbols.retain(|symbol| symbol.qualified_name == hit.qualified_name);
    } else {
        files.extend(
            snapshot.catalog.with_stem(&hit.name).iter().map(|&at| &snapshot.catalog.files[at]),
        );
    }
    let symbols = symbols.iter().map(|symbol| (symbol.id(), Subject::Symbol(symbol)));
    let subjects: Vec<_> =
        symbols.chain(files.iter().map(|&file| (file.id.into(), Subject::File(file)))).collect();
    let mut nodes = Vec::new();
    for &(node, subject) in subjects.iter().filter(|_| subjects.len() <= MAX_NAMESAKES) {
        nodes.extend((Passage::of(snapshot, subject)?.key == hit.key).then_some(node));
    }
    Ok(nodes)
}
