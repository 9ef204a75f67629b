//! How each coding agent's own command line is asked to do one step.

use std::num::NonZeroU32;

use graphflow_error::{Result, UsageError, bail};
use graphflow_plan::{Descriptor, Step};
use graphflow_scheduler::{Assignment, Command, MODEL, PROMPT, PROMPT_FILE, check_executor};
use graphflow_text::shorten;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Worker;

/// The lone bracket is a syntax error in every shell and language, so a program that takes the prompt
/// for code stops before it reaches any of the project's text.
const PREAMBLE: &str = "1) Carry out this one step of a larger plan. 2) Other agents are editing other files, so change only what it needs. 3) Do not commit.";
/// One argument can be no longer than 128 KiB on Linux.
const MAX_ARGUMENT_CHARS: usize = 30_000;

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

/// Who carries out the tasks of a run that would otherwise wait for an agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Executor {
    /// `model`, an agent's name, or a command line.
    pub command: String,
    pub jobs: Option<NonZeroU32>,
    pub timeout_seconds: NonZeroU32,
}

impl Executor {
    pub fn check(&self) -> Result<()> {
        words(&self.command).map(drop)
    }

    /// Whether only a change to the files shows that it did the task. Aider always exits with 0.
    pub(crate) fn hides_failure(executor: &str, task: &Assignment) -> bool {
        let step = Step::of(&task.node);
        (executor == "aider" && !step.is_advisory())
            || (executor == MODEL && !step.details.goal.is_empty())
    }
}

/// Of the command line for an agent's name. Anything else is one already.
fn words(executor: &str) -> Result<Vec<String>> {
    let line = AGENTS.iter().find(|(name, _)| *name == executor).map_or(executor, |(_, line)| line);
    // There, a backslash is part of a path.
    let line = if cfg!(windows) { &line.replace('\\', "/") } else { line };
    check_executor(line).map_err(UsageError)?;
    let words = shlex::split(line).filter(|words| !words.is_empty());
    Ok(words
        .ok_or(UsageError("the executor is empty, or has a quote that is not closed".to_owned()))?)
}

impl Worker<'_> {
    pub(super) fn ask_agent(&self, executor: &str, step: &Descriptor) -> Result<String> {
        let (prompt, folder, words) =
            (format!("{PREAMBLE}\n\n{step}\n"), tempfile::tempdir()?, words(executor)?);
        let [prompt_file, step_file] = ["prompt.txt", "step.json"]
            .map(|name| folder.path().join(name).to_string_lossy().into_owned());
        std::fs::write(&prompt_file, &prompt)
            .and_then(|()| std::fs::write(&step_file, json!(step).to_string()))?;
        let takes_lines = !graphflow_process::is_batch_file(&words[0], self.runs.host.root());
        let fill = |word: &String| match word.as_str() {
            PROMPT if !takes_lines => {
                format!("{PREAMBLE} The step is on stdin, and in {prompt_file}")
            }
            PROMPT => shorten(&prompt, MAX_ARGUMENT_CHARS),
            PROMPT_FILE => prompt_file.clone(),
            _ => word.clone(),
        };
        let stdin = if takes_lines
            && words.iter().any(|word| [PROMPT, PROMPT_FILE].contains(&word.as_str()))
        {
            String::new()
        } else {
            prompt.clone()
        };
        let finished = self.launch(
            &Command {
                words: words.iter().map(fill).collect(),
                stdin,
                env: [("GRAPHFLOW_STEP_FILE".to_owned(), step_file)].into(),
                ..Command::default()
            },
            None,
        )?;
        match error_in(&finished.stdout).or_else(|| finished.failure()) {
            Some(error) => bail!(error),
            None => Ok(answer_in(&finished.stdout)
                .as_deref()
                .unwrap_or(&finished.stdout)
                .trim()
                .to_owned()),
        }
    }
}

/// What one of the known agents said last.
fn answer_in(stdout: &str) -> Option<String> {
    let said = |event: Value| {
        let text = match event["type"].as_str() {
            Some("result") => &event["result"],
            Some("item.completed") if event["item"]["type"] == "agent_message" => {
                &event["item"]["text"]
            }
            Some("text") => &event["part"]["text"],
            None if event["stats"].is_object() => &event["response"],
            _ => return None,
        };
        text.as_str().map(str::to_owned)
    };
    [stdout]
        .into_iter()
        .chain(stdout.lines().rev())
        .find_map(|text| said(serde_json::from_str(text).ok()?))
}

/// The error in an agent's output, which is one JSON object or a line of JSON for each event.
fn error_in(stdout: &str) -> Option<String> {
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
