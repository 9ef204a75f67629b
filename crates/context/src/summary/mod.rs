//! Models' one-line summaries of symbols, files and folders. A summary belongs to the text that the
//! model was shown, so it follows that text through a move and lapses with an edit.

mod order;
mod passage;

use graphflow_graph::NodeId;
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::Part;

use crate::anchor::{self, Anchored};
use crate::{Question, Result, View};
pub use order::most_central_first;
pub use passage::Passage;

/// Stands before whatever a model wrote.
pub(crate) const MARK: &str = "≈";
const MATCHED_SUMMARIES: usize = 60;
/// More code than this with one name is not read to find which a summary is about.
const MAX_NAMESAKES: usize = 24;
/// A summary with this many of a question's words matches it fully.
const ENOUGH_TERMS: usize = 3;

/// Where summaries are kept. A failure there is no failure of a question.
pub trait Summaries {
    fn text(&self, key: i64) -> Option<String>;
    /// Those with any of `terms`, best first.
    fn matching(&self, terms: &[&str], limit: usize) -> Vec<Match>;
}

pub struct Match {
    /// These three are its passage's.
    pub key: i64,
    pub name: String,
    pub qualified_name: String,
    pub text: String,
    pub score: f64,
}

#[derive(Clone, Copy)]
pub enum Subject<'s> {
    Symbol(&'s StoredSymbol),
    File(&'s FileRow),
    Folder(&'s str),
}

impl Subject<'_> {
    pub fn summary(self, view: &View) -> Result<Option<String>> {
        let Some(summaries) = view.summaries else { return Ok(None) };
        Ok(summaries.text(Passage::of(view, self)?.key))
    }

    /// The end of a line about it in a pack, or nothing.
    pub(crate) fn remark(self, view: &View) -> Result<String> {
        Ok(self.summary(view)?.map_or(String::new(), |text| format!(" {MARK} {text}")))
    }
}

impl Passage {
    /// `None` if the anchor names nothing any more.
    pub fn at(view: &View, id: &str) -> Result<Option<Passage>> {
        match anchor::resolve(view, id) {
            Ok(Anchored::Symbol(symbol)) => Passage::of(view, Subject::Symbol(&symbol)).map(Some),
            Ok(Anchored::Lines(file, _)) => Passage::of(view, Subject::File(file)).map(Some),
            Ok(Anchored::Folder(_)) => {
                Passage::of(view, Subject::Folder(id.trim_end_matches('/'))).map(Some)
            }
            Err(crate::Error::UnknownAnchor(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The symbols and files whose present summaries have the words of the question's title, each
/// with a strength from 0 to 1.
pub(crate) fn described(view: &View, question: &Question) -> Result<Vec<(NodeId, f64)>> {
    let Some(summaries) = view.summaries.filter(|_| !question.is_name) else {
        return Ok(Vec::new());
    };
    let asked = question.terms.iter().filter(|term| term.in_title && term.part == Part::Word);
    let asked: Vec<&str> = asked.map(|term| term.text.as_str()).collect();
    let (mut found, mut best) = (Vec::new(), None);
    for hit in summaries.matching(&asked, MATCHED_SUMMARIES) {
        let terms = graphflow_text::terms(&hit.text);
        let shared = asked.iter().filter(|term| terms.iter().any(|own| own == *term)).count();
        let coverage = (shared as f64 / asked.len().min(ENOUGH_TERMS) as f64).min(1.0);
        for node in subjects_of(view, &hit)? {
            let best: f64 = *best.get_or_insert(hit.score.max(f64::MIN_POSITIVE));
            found.push((node, coverage * (hit.score / best).powi(2)));
        }
    }
    Ok(found)
}

fn subjects_of(view: &View, hit: &Match) -> Result<Vec<NodeId>> {
    let (mut symbols, mut files) = (Vec::new(), Vec::new());
    if !hit.qualified_name.is_empty() {
        symbols = view.store.symbols_named(&hit.name)?;
        symbols.retain(|symbol| symbol.qualified_name == hit.qualified_name);
    } else {
        files.extend(view.catalog.with_stem(&hit.name).iter().map(|&at| &view.catalog.files[at]));
    }
    let symbols = symbols.iter().map(|symbol| (symbol.id(), Subject::Symbol(symbol)));
    let subjects: Vec<_> =
        symbols.chain(files.iter().map(|&file| (file.id.into(), Subject::File(file)))).collect();
    let mut nodes = Vec::new();
    for &(node, subject) in subjects.iter().filter(|_| subjects.len() <= MAX_NAMESAKES) {
        nodes.extend((Passage::of(view, subject)?.key == hit.key).then_some(node));
    }
    Ok(nodes)
}
