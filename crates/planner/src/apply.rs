//! Makes a mechanical change, or takes the last one back.

use std::fmt;
use std::path::Path;

use graphflow_edit::{Error, FileEdits, Journal, Place, Prepared, TextEdit};
use graphflow_error::{Result, UsageError, ensure};
use graphflow_host::Purpose;
use graphflow_monitor::Monitor;
use graphflow_occurrences::{Leftover, Rank, Unread, rank_by_line, sum_up};
use graphflow_plan::OpenQuestion;
use graphflow_store::Location;
use graphflow_text::{counted, listed};
use serde::Serialize;

use crate::Planner;

const SHOWN_LEFTOVERS: usize = 30;
const SHOWN_FILES: usize = 12;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Applied {
    /// Whether files were written.
    pub applied: bool,
    pub files: Vec<String>,
    pub edits: Vec<Place>,
    pub leftovers: Vec<Leftover>,
    pub unread: Vec<Unread>,
    /// If there are any, nothing was changed.
    pub questions: Vec<OpenQuestion>,
    pub diff: String,
    /// As in [`Prepared`].
    #[serde(skip)]
    pub text_edits: Vec<FileEdits>,
    #[serde(skip)]
    pub optional: Vec<(String, TextEdit)>,
    #[serde(skip)]
    is_undo: bool,
}

/// What a user made of a change that was shown.
#[derive(Default)]
pub struct Review<'r> {
    /// The lines whose leftovers are to be renamed too.
    pub accepted: &'r [Place],
    /// The [`digest`] of the diff that was shown. No other is written.
    pub seen: Option<&'r str>,
}

pub fn digest(diff: &str) -> String {
    graphflow_text::content_hash(diff.as_bytes()).to_string()
}

pub fn journal<'j>(root: &'j Path, location: &Location) -> Journal<'j> {
    let [pending, last, lock] = location.journal();
    Journal { root, pending, last, lock }
}

impl Planner {
    pub fn apply(&self, task: &str, is_dry: bool, monitor: &dyn Monitor) -> Result<Applied> {
        self.apply_reviewed(task, &Review::default(), is_dry, monitor)
    }

    pub fn apply_reviewed(
        &self,
        task: &str,
        review: &Review,
        is_dry: bool,
        monitor: &dyn Monitor,
    ) -> Result<Applied> {
        self.check_may_write()?;
        let prepared = self.with_project(Purpose::Inspection, monitor, |project| {
            let refactorings = match graphflow_plan::refactorings(project, task)? {
                Ok(refactorings) => refactorings,
                Err(question) => return Ok(Err((question, Vec::new()))),
            };
            match graphflow_edit::prepare(project.snapshot, &refactorings, review.accepted) {
                Err(Error::Refused(question, leftovers)) => Ok(Err((
                    OpenQuestion {
                        question: format!("Refused: {question}."),
                        ..OpenQuestion::default()
                    },
                    leftovers,
                ))),
                prepared => Ok(Ok(prepared?)),
            }
        })?;
        let Prepared { changes, edits, leftovers, unread, diff, text_edits, optional } =
            match prepared {
                Ok(prepared) => prepared,
                Err((question, leftovers)) => {
                    return Ok(Applied {
                        questions: vec![question],
                        leftovers: rank_by_line(leftovers),
                        ..Applied::default()
                    });
                }
            };
        let files = Vec::from_iter(changes.iter().flat_map(|change| change.paths()).cloned());
        self.confine_paths(files.iter())?;
        if !is_dry {
            ensure!(
                review.seen.is_none_or(|seen| seen == digest(&diff)),
                "the code has changed since this diff was shown; nothing was written"
            );
            ensure!(!monitor.is_cancelled(), "cancelled; nothing was changed");
            self.journal()?.write(&changes)?;
        }
        Ok(Applied {
            applied: !is_dry,
            files,
            edits,
            leftovers,
            unread,
            diff,
            text_edits,
            optional,
            ..Applied::default()
        })
    }

    pub fn undo(&self, is_dry: bool) -> Result<Applied> {
        self.check_may_write()?;
        Ok(match self.journal()?.undo(is_dry) {
            Ok(changes) => {
                let (edits, diff) = graphflow_edit::describe(&changes);
                Applied {
                    applied: !is_dry,
                    files: changes.iter().flat_map(|(change, _)| change.paths()).cloned().collect(),
                    edits,
                    diff,
                    is_undo: true,
                    ..Applied::default()
                }
            }
            Err(error) => Applied {
                questions: vec![OpenQuestion {
                    question: format!("Refused: {error:#}."),
                    ..OpenQuestion::default()
                }],
                ..Applied::default()
            },
        })
    }

    pub fn check_may_write(&self) -> Result<()> {
        ensure!(
            self.host.settings().may_write(),
            UsageError("this server changes no files".to_owned())
        );
        Ok(())
    }

    fn journal(&self) -> Result<Journal<'_>> {
        let location = self.host.location(&self.host.config()?)?;
        ensure!(
            !location.is_in_memory,
            "a change needs a place for its record, and the index is in memory; give one with --store FILE"
        );
        location.make_folder()?;
        Ok(journal(self.host.root(), &location))
    }
}

impl Applied {
    pub fn has_likely_leftovers(&self) -> bool {
        self.leftovers.iter().any(|leftover| leftover.rank == Rank::Likely)
    }
}

impl fmt::Display for Applied {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let files = counted(self.files.len(), "file");
        match (&self.questions[..], self.applied) {
            ([question, ..], _) => write!(out, "Nothing was changed. {question}")?,
            (_, true) if self.is_undo => write!(
                out,
                "Took the last change back, in {files}: {}",
                listed(&self.files, SHOWN_FILES)
            )?,
            (_, true) => write!(
                out,
                "Changed {} in {files}: {}",
                counted(self.edits.len(), "line"),
                listed(&self.files, SHOWN_FILES)
            )?,
            (_, false) => write!(
                out,
                "{}\nThis would change {} in {files}.",
                self.diff,
                counted(self.edits.len(), "line")
            )?,
        }
        let shown = Vec::from_iter(
            self.leftovers.iter().filter(|leftover| leftover.rank != Rank::Unlikely),
        );
        for same in shown[..shown.len().min(SHOWN_LEFTOVERS)].chunk_by(|a, b| a.rank == b.rank) {
            write!(
                out,
                "\n{}",
                if same[0].rank == Rank::Likely {
                    "Likely leftovers, to change by hand:"
                } else {
                    "Possible leftovers, to check:"
                }
            )?;
            same.iter().try_for_each(|Leftover { path, line, code, reason, .. }| {
                write!(out, "\n  {path}:{line} [{reason}]: {code}")
            })?;
        }
        if shown.len() > SHOWN_LEFTOVERS {
            write!(out, "\n  and {} more, which the JSON lists", shown.len() - SHOWN_LEFTOVERS)?;
        }
        if self.leftovers.is_empty() && self.questions.is_empty() && !self.is_undo {
            write!(out, "\nNo leftovers.")?;
        }
        write!(out, "{}", sum_up(&self.leftovers, &self.unread))
    }
}
