//! BM25 of the question against every file, from the full-text index.

use graphflow_text::TermHash;
use rustc_hash::FxHashMap;

use super::signals::FileSignals;
use crate::{Question, Result, View};

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// A term of the question, weighted for this project.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Weighted {
    /// How rare it is among files.
    pub idf: f64,
    /// Its weight in the whole question, and in the title.
    pub whole: f64,
    pub title: f64,
}

/// The question's terms that occur in the project.
#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    pub terms: Vec<Weighted>,
    pub positions: FxHashMap<TermHash, usize>,
    /// Of all its terms together.
    pub title_weight: f64,
}

impl Vocabulary {
    /// The weight of a whole name: its last term is all of its words run together.
    pub(super) fn of_name(&self, name: &str) -> Option<Weighted> {
        let term = graphflow_text::terms(name).pop()?;
        self.positions.get(&TermHash::of(&term)).map(|&position| self.terms[position])
    }
}

/// BM25's term frequency part, for a text that is `relative_length` times the usual length.
pub(super) fn saturate(count: u32, relative_length: f64) -> f64 {
    let count = f64::from(count);
    count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * relative_length))
}

/// Returns the text signals of each file, in the catalog's order.
pub(super) fn score_files(
    view: &View,
    question: &Question,
) -> Result<(Vocabulary, Vec<FileSignals>)> {
    let files = &view.catalog.files;
    let total = files.len() as f64;
    let mean = |count: fn(&graphflow_store::FileRow) -> u32| {
        (files.iter().map(|file| f64::from(count(file))).sum::<f64>() / total).max(1.0)
    };
    let (mean_body, mean_names) = (mean(|file| file.body_terms), mean(|file| file.name_terms));
    let idf = |holders: usize| (1.0 + (total - holders as f64 + 0.5) / (holders as f64 + 0.5)).ln();
    let mut vocabulary = Vocabulary::default();
    let mut signals = vec![FileSignals::default(); files.len()];
    for term in &question.terms {
        let postings = view.store.postings(&term.text)?;
        if postings.is_empty() {
            continue;
        }
        let (emphasis, in_title) =
            (1.0 + f64::from(term.count).ln(), f64::from(u8::from(term.in_title)));
        let in_body = idf(postings.len());
        let in_names = idf(postings.iter().filter(|posting| posting.counts.names > 0).count());
        let in_paths = idf(postings.iter().filter(|posting| posting.counts.path > 0).count());
        vocabulary.positions.insert(term.hash, vocabulary.terms.len());
        vocabulary.terms.push(Weighted {
            idf: in_body,
            whole: in_body * emphasis,
            title: in_body * in_title,
        });
        vocabulary.title_weight += in_body * in_title;
        for posting in postings {
            let Some(position) = view.catalog.position(posting.file) else { continue };
            let (file, signals) = (&files[position], &mut signals[position]);
            let body =
                in_body * saturate(posting.counts.body, f64::from(file.body_terms) / mean_body);
            let path = in_paths * saturate(posting.counts.path, 1.0);
            signals.body += emphasis * body;
            signals.title += in_title * body;
            signals.names += emphasis
                * in_names
                * saturate(posting.counts.names, f64::from(file.name_terms) / mean_names);
            signals.path += emphasis * path;
            signals.title_path += in_title * path;
        }
    }
    Ok((vocabulary, signals))
}
