//! The source of a dependency's definition, from the project's installed copy.

use std::path::PathBuf;

use graphflow_dependencies::{Definition, Request, find};
use graphflow_error::Result;
use graphflow_snapshot::{Snapshot, count_tokens};

use crate::Workspace;

/// Kept free for the heading and the note.
const MARGIN_TOKENS: usize = 80;

impl Workspace {
    /// `None` if the project uses nothing of that name from outside.
    pub(crate) fn installed_source(
        &self,
        snapshot: &Snapshot,
        target: &str,
        max_tokens: usize,
    ) -> Result<Option<String>> {
        let Some((import_path, user, family)) = graphflow_navigate::locate(snapshot, target)?
        else {
            return Ok(None);
        };
        let expand = |folder: &String| {
            folder
                .strip_prefix("~/")
                .zip(std::env::home_dir())
                .map_or(PathBuf::from(folder), |(rest, home)| home.join(rest))
        };
        // No repository may widen what is read, trusted or not.
        let allowed = Vec::from_iter(
            graphflow_config::load_own(self.settings().config.as_deref())?
                .graph_policy
                .dependency_folders
                .iter()
                .map(expand)
                .filter(|folder| folder.is_absolute()),
        );
        let request = Request {
            root: self.root(),
            allowed: &allowed,
            user: &user,
            family,
            import_path: &import_path,
        };
        let Some(Definition { path, name, span, source }) = find(&request) else {
            return Ok(Some(format!(
                "`{import_path}` is from outside the project, and no installed copy that may be read defines it. Install the dependencies, or name their folder under `graphPolicy.dependencyFolders` in your own config."
            )));
        };
        let mut room = max_tokens.saturating_sub(MARGIN_TOKENS);
        let lines = Vec::from_iter(source.lines().take_while(|line| {
            room.checked_sub(1 + count_tokens(line)).map(|left| room = left).is_some()
        }));
        let more = span.line_count() as usize - lines.len().min(span.line_count() as usize);
        let note = if more > 0 {
            format!("\n{more} more lines; raise `maxTokens`.")
        } else {
            String::new()
        };
        let path = path.strip_prefix(self.root()).unwrap_or(&path).to_string_lossy();
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        Ok(Some(format!(
            "## {path}#{name} ({}-{}), an installed copy\n{}{note}",
            span.start,
            span.end,
            lines.join("\n")
        )))
    }
}
