//! Prompts, which clients show as slash commands. Each puts GraphFlow's answer into the
//! conversation, so the agent has it without having to ask.

use graphflow_error::{Context, Result};
use rmcp::model::{JsonObject, Prompt, PromptArgument};
use serde_json::json;

use super::call::Call;
use super::tools;
use super::types::given;

pub(super) fn list() -> Vec<Prompt> {
    let prompt = |name, about, argument, meaning, is_required| {
        let argument =
            PromptArgument::new(argument).with_description(meaning).with_required(is_required);
        Prompt::new(name, Some(about), Some(vec![argument]))
    };
    vec![
        prompt(
            "context",
            "Add the source that answers a question",
            "query",
            "A name, or in quotes a few words or a bug report",
            true,
        ),
        prompt(
            "plan",
            "Plan a change from the code graph",
            "task",
            "What is to change, in quotes",
            true,
        ),
        prompt(
            "impact",
            "See what my diff may break, and which tests to run",
            "ref",
            "A git ref to compare with; by default, uncommitted changes",
            false,
        ),
    ]
}

/// The call, and what is said before its answer.
pub(super) fn parse(name: &str, arguments: &JsonObject) -> Result<(Call, String)> {
    let argument =
        |key: &str| given(arguments.get(key).and_then(|value| value.as_str()).map(str::to_owned));
    let required = |key: &str| argument(key).with_context(|| format!("give `{key}`"));
    let (tool, arguments, request) = match name {
        "context" => {
            let query = required("query")?;
            (
                tools::PREVIEW,
                json!({ "query": query }),
                format!(
                    "{query}\n\nStart from this source, which GraphFlow found. Ask it for more before you search."
                ),
            )
        }
        "plan" => {
            let task = required("task")?;
            (
                tools::PLAN,
                json!({ "task": task }),
                format!(
                    "{task}\n\nReview GraphFlow's plan for this. If I agree, carry it out with graphflow_run."
                ),
            )
        }
        "impact" => (
            tools::NAVIGATE,
            json!({ "relation": "impact", "diff": argument("ref").unwrap_or("HEAD".to_owned()) }),
            "GraphFlow found what my diff reaches. Say what may break, and which tests to run."
                .to_owned(),
        ),
        _ => graphflow_error::bail!(
            "there is no prompt named {}",
            graphflow_text::one_line(name, 60)
        ),
    };
    // Claude Code passes on only the first word of what is not quoted, but shows its model all.
    let is_one_word = [&arguments["query"], &arguments["task"]]
        .iter()
        .any(|text| text.as_str().is_some_and(|text| !text.contains(' ')));
    let doubt = if is_one_word {
        format!(
            " If my command had more words than that one, ignore what follows and call {tool} with them all."
        )
    } else {
        String::new()
    };
    Ok((Call::parse(tool, &arguments).context("the prompt has no tool")??, request + &doubt))
}
