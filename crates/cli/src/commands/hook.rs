//! Claude Code's hook. Its stdout is added to the prompt, and any failure would be shown with every
//! prompt, so it says nothing unless it is sure, and always succeeds.

use std::path::PathBuf;
use std::sync::mpsc::channel;
use std::time::Duration;

use graphflow_error::Result;
use graphflow_host::Settings;
use graphflow_monitor::Silent;
use graphflow_service::{Workspace, root};
use serde::Deserialize;

use super::{Invocation, read_text};

const DEADLINE: Duration = Duration::from_millis(1_500);
const LEAD_IN: &str =
    "GraphFlow found this source for the prompt. For more, call graphflow_preview_context.";

#[derive(Deserialize)]
struct Event {
    prompt: String,
    cwd: Option<PathBuf>,
}

fn pack(named_root: Option<PathBuf>, settings: Settings) -> Result<Option<String>> {
    let Event { prompt, cwd } = serde_json::from_str(&read_text(std::io::stdin())?)?;
    if prompt.trim_start().starts_with(['/', '!']) {
        return Ok(None);
    }
    let workspace = match named_root {
        Some(named) => Workspace::new(root::explicit(&named)?, settings),
        None => {
            let start = root::from_env("CLAUDE_PROJECT_DIR")
                .or(cwd)
                .map_or_else(std::env::current_dir, Ok)?;
            Workspace::found(root::around(&start)?, settings)
        }
    };
    workspace.hook_context(&prompt, &Silent)
}

impl Invocation {
    pub(super) fn hook(&self) -> Result<()> {
        let ((sender, receiver), root, settings) =
            (channel(), self.global.root.clone(), self.settings());
        std::thread::spawn(move || sender.send(pack(root, settings)));
        match receiver.recv_timeout(DEADLINE) {
            Ok(Ok(Some(text))) => _ = self.print(format_args!("{LEAD_IN}\n\n{text}")),
            Ok(Err(error)) => tracing::info!("{error:#}"),
            Ok(Ok(None)) | Err(_) => {}
        }
        Ok(())
    }
}
