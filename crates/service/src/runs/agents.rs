//! How each coding agent's own command line is asked to do one step.

use serde_json::Value;

/// Stand for the prompt, and for a file that holds it. A command with neither gets it on stdin.
pub(super) const PROMPT: &str = "{prompt}";
pub(super) const PROMPT_FILE: &str = "{promptFile}";

const AGENTS: [(&str, &str); 6] = [
    ("claude", "claude -p --output-format json --permission-mode acceptEdits"),
    ("codex", "codex exec --json --sandbox workspace-write --skip-git-repo-check -"),
    ("cursor", "cursor-agent -p --force --trust --output-format json {prompt}"),
    ("gemini", "gemini -p {prompt} -o json --approval-mode auto_edit --skip-trust"),
    ("opencode", "opencode run --format json {prompt}"),
    (
        "aider",
        "aider --message-file {promptFile} --yes-always --no-auto-commits --no-dirty-commits --no-gitignore \
         --no-pretty --no-stream --no-check-update",
    ),
];

/// The command line for an agent's name. Anything else is one already.
pub(super) fn command_line(executor: &str) -> &str {
    AGENTS.iter().find(|(name, _)| *name == executor).map_or(executor, |(_, line)| line)
}

/// Aider exits with 0 whatever happened.
pub(super) fn needs_change(executor: &str) -> bool {
    executor == "aider"
}

/// The error in an agent's output, which is one JSON object or a line of JSON for each event.
pub(super) fn error_in(stdout: &str) -> Option<String> {
    let whole = serde_json::from_str(stdout).ok();
    let last: Value =
        whole.or_else(|| stdout.lines().rev().find_map(|line| serde_json::from_str(line).ok()))?;
    let has_failed = last["is_error"] == true
        || last["subtype"].as_str().is_some_and(|subtype| subtype.starts_with("error"))
        || ["turn.failed", "error"].iter().any(|kind| last["type"] == *kind)
        || last["error"].is_object();
    let said =
        ["/error/message", "/error/data/message", "/errors/0", "/result", "/message", "/subtype"];
    let message = said.into_iter().find_map(|place| last.pointer(place)?.as_str());
    has_failed
        .then(|| format!("the agent reported an error: {}", message.unwrap_or("no reason given")))
}
