//! Ranked files and symbols, and how they print.

use std::fmt;

use graphflow_error::Result;
use graphflow_host::Purpose;
use graphflow_llm_tasks::QueryModels;
use graphflow_monitor::Monitor;
use graphflow_search::summary::Subject;
use graphflow_search::{Explanation, Scope, Share, rank};
use serde::Serialize;

use crate::Workspace;
use crate::questions::reranker;

#[derive(Debug, Serialize)]
pub struct SearchResult {
    files: Vec<FileResult>,
    symbols: Vec<SymbolResult>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct FileResult {
    path: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_utf8: bool,
    score: f64,
    /// A model's.
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    #[serde(flatten)]
    why: Option<Explanation>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct SymbolResult {
    path: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_utf8: bool,
    name: String,
    kind: String,
    start_line: u32,
    end_line: u32,
    score: f64,
    signature: String,
    doc: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    #[serde(flatten)]
    why: Option<Explanation>,
}

fn rounded(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}

impl Workspace {
    pub fn search(
        &self,
        query: &str,
        also: &[String],
        path: Option<&str>,
        limit: usize,
        explain: bool,
        monitor: &dyn Monitor,
    ) -> Result<SearchResult> {
        crate::questions::point_to_grep(query);
        let (question, path) =
            (crate::questions::read(query, also)?, path.map(|path| self.host().relative(path)));
        self.host().with_current(Purpose::Search, monitor, |current| {
            let (snapshot, similar) =
                (&current.snapshot, &self.vectors().similar(current, &question));
            let helpers = QueryModels {
                models: &self.models(),
                config: current.config,
                question: &question,
                monitor,
            };
            let order = |cards: &[String]| helpers.order(cards);
            let reranker = reranker(current.config, &order);
            let ranking = rank(
                snapshot,
                &question,
                &Scope { path: path.as_deref(), focus: &[], similar, reranker, limit },
            )?;
            let files = ranking.files.into_iter().map(|hit| {
                Ok(FileResult {
                    path: snapshot.file(hit.file)?.path.clone(),
                    not_utf8: snapshot.file(hit.file)?.masking.is_lossy,
                    score: rounded(hit.score),
                    summary: Subject::File(snapshot.file(hit.file)?).summary(snapshot)?,
                    why: explain.then_some(hit.explanation),
                })
            });
            let symbols = ranking.symbols.into_iter().map(|hit| {
                let summary = Subject::Symbol(&hit.symbol).summary(snapshot)?;
                let (file, symbol) = (snapshot.file(hit.symbol.file)?, hit.symbol.symbol);
                Ok(SymbolResult {
                    path: file.path.clone(),
                    not_utf8: file.masking.is_lossy,
                    name: symbol.qualified_name,
                    kind: symbol.kind.to_string(),
                    start_line: symbol.span.start,
                    end_line: symbol.span.end,
                    score: rounded(hit.score),
                    signature: symbol.signature,
                    doc: symbol.doc,
                    summary,
                    why: explain.then_some(hit.explanation),
                })
            });
            Ok(SearchResult {
                files: files.collect::<Result<_>>()?,
                symbols: symbols.collect::<Result<_>>()?,
            })
        })
    }
}

impl fmt::Display for SearchResult {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.files.is_empty() {
            return write!(out, "No indexed code matches.");
        }
        write!(out, "Files")?;
        for file in &self.files {
            write!(
                out,
                "\n  {:.3}  {}{}{}{}",
                file.score,
                file.path,
                encoding(file.not_utf8),
                remark(&file.summary),
                explanation(&file.why, file.score)
            )?;
        }
        if !self.symbols.is_empty() {
            write!(out, "\n\nSymbols")?;
        }
        for SymbolResult {
            path,
            not_utf8,
            name,
            kind,
            start_line,
            end_line,
            score,
            summary,
            why,
            ..
        } in &self.symbols
        {
            write!(
                out,
                "\n  {score:.3}  {path}:{start_line}-{end_line}  {kind} {name}{}{}{}",
                encoding(*not_utf8),
                remark(summary),
                explanation(why, *score)
            )?;
        }
        Ok(())
    }
}

fn encoding(is_lossy: bool) -> &'static str {
    if is_lossy { "  (not UTF-8)" } else { "" }
}

fn remark(summary: &Option<String>) -> String {
    summary.as_ref().map_or(String::new(), |summary| format!("  ≈ {summary}"))
}

fn explanation(why: &Option<Explanation>, score: f64) -> String {
    let Some(Explanation { role_factor, signals }) = why else { return String::new() };
    let mut signals: Vec<&Share> =
        signals.iter().filter(|one| one.share.abs() >= 0.005 * score).collect();
    signals.sort_by(|a, b| b.share.total_cmp(&a.share));
    let parts: Vec<String> = signals
        .iter()
        .map(|one| format!("{} {:.0}%", one.signal, 100.0 * one.share / score))
        .collect();
    let factor = if *role_factor < 1.0 {
        format!("; times {role_factor} for the kind of file")
    } else {
        String::new()
    };
    format!("\n         {}{factor}", parts.join(", "))
}
