//! The commands that are about what is learned.

use graphflow_error::Result;
use serde_json::json;

use super::{Invocation, read_query};
use crate::args::learning::{Learn, Lessons, Skill};

const LISTED_LESSONS: usize = 50;

impl Invocation {
    pub(super) fn lessons(&self, command: Lessons) -> Result<()> {
        let (workspace, bar) = (self.workspace()?, &self.bar);
        let list = match command {
            Lessons::List { about, limit } => {
                let usual = if self.global.json { usize::MAX } else { LISTED_LESSONS };
                workspace.learning().lessons(about.as_deref(), "", limit.unwrap_or(usual), bar)?
            }
            Lessons::Add { text, about } => {
                workspace.learning().add_lessons(&[read_query(text)?], &about, bar)?
            }
            Lessons::Edit { id, text, about } => workspace.edit_lesson(
                &id,
                text.map(read_query).transpose()?.as_deref(),
                &about,
                bar,
            )?,
            Lessons::Delete { ids } => {
                workspace.learning().delete_lessons(&ids)?;
                return self.answer(
                    &json!({ "deleted": ids }),
                    format_args!("Deleted {}.", ids.join(", ")),
                );
            }
            Lessons::Sync => {
                let done = workspace.team().sync(bar)?;
                return self.answer(
                    &done,
                    format_args!("Sent {}, received {}.", done.sent, done.received),
                );
            }
            Lessons::Export { file } => {
                let done = workspace.learning().export_lessons(file.as_deref())?;
                return self.answer(
                    &done,
                    format_args!("Lessons in {}: {}.", done.path.display(), done.count),
                );
            }
            Lessons::Import { file } => {
                let done = workspace.learning().import_lessons(file.as_deref(), bar)?;
                return self.answer(
                    &done,
                    format_args!(
                        "New, changed or deleted by {}: {}.",
                        done.path.display(),
                        done.count
                    ),
                );
            }
        };
        self.answer(&list, &list)
    }

    pub(super) fn learn(&self, command: Learn) -> Result<()> {
        let workspace = self.workspace()?;
        match command {
            Learn::Nightly { retrain } => workspace
                .learning()
                .learn_nightly(retrain, &self.bar)
                .and_then(|done| self.answer(&done, &done)),
            Learn::Episodes { limit } => workspace
                .learning()
                .episodes(limit as usize)
                .and_then(|all| self.answer(&all, &all)),
            Learn::Undo => self.answer(
                &json!({ "ranking": workspace.learning().undo_ranking()? }),
                "Undone. The ranking stays so until `graphflow learn nightly --retrain`.",
            ),
        }
    }

    pub(super) fn skill(&self, Skill::Insights { limit }: Skill) -> Result<()> {
        let insights = self.workspace()?.skill_insights(limit, &self.bar)?;
        self.answer(&insights, &insights)
    }
}
