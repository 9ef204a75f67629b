//! What a runner is to do for one node, with every template filled in. It stands alone, so it can
//! be done on another machine.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::expression::{Variables, evaluate, has_values, literal, render, text_of};
use crate::{Fields, Limits, Node, Server, Tool, Usage, arguments};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Work {
    pub node: String,
    pub action: Action,
    pub limits: Limits,
    /// By the whole run, so far.
    pub used: Usage,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Action {
    Command(Command),
    Query { name: String, arguments: Fields },
    Mcp { server: Server, tool: String, arguments: Fields },
    Task(Box<Assignment>),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Command {
    pub words: Vec<String>,
    pub stdin: String,
    pub env: BTreeMap<String, String>,
    /// Values that an unknown program gets. The runner refuses one that names a program.
    #[serde(default)]
    pub unproven: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Assignment {
    /// With its role's executor, tier and model, where it has none.
    pub node: Node,
    pub prompt: String,
    /// What finds its code, if it is to have any.
    pub question: Option<String>,
    pub instructions: String,
    /// Its role's latest answers.
    pub memories: Vec<String>,
    /// `None` for the usual ones.
    pub tools: Option<Vec<String>>,
    pub commands: BTreeMap<String, Tool>,
    pub servers: BTreeMap<String, Server>,
    /// Of its earlier tries.
    pub errors: Vec<String>,
}

impl Command {
    pub(crate) fn of(node: &Node, variables: Variables) -> Result<Command, String> {
        let mut written = match node.shell.is_empty() {
            true => node.command.clone(),
            false => ["sh", "-c", &literal(&node.shell), "sh"].map(str::to_owned).to_vec(),
        };
        let mut words = rendered(&written, variables)?;
        if !node.args.is_empty() {
            let items = evaluate(&node.args, variables)?;
            for item in items.as_array().ok_or("`args` must give a list")?.iter().map(text_of) {
                // An item that the expression spells out is the author's, and may be an option.
                let is_own = ['\'', '"']
                    .iter()
                    .any(|quote| node.args.contains(&format!("{quote}{item}{quote}")));
                written.push(if is_own { literal(&item) } else { "{{ args }}".to_owned() });
                words.push(item);
            }
        }
        let env =
            node.env.iter().map(|(name, value)| Ok((name.clone(), render(value, variables)?)));
        Ok(Command {
            stdin: render(&node.stdin, variables)?,
            env: env.collect::<Result<_, String>>()?,
            ..Command::checked(&written, words)?
        })
    }

    /// `words` are what the `written` ones gave.
    fn checked(written: &[String], words: Vec<String>) -> Result<Command, String> {
        let mut unproven = Vec::new();
        for (at, word) in words.iter().enumerate().filter(|(at, _)| has_values(&written[*at])) {
            if arguments::check_value(written, at, word)? {
                unproven.extend(word.rsplit('=').next().map(str::to_owned));
            }
        }
        Ok(Command { words, unproven, ..Command::default() })
    }
}

fn rendered(templates: &[String], variables: Variables) -> Result<Vec<String>, String> {
    templates.iter().map(|word| render(word, variables)).collect()
}

impl Tool {
    pub fn call(&self, given: &Fields) -> Result<Command, String> {
        let words = rendered(&self.command, &|_: &BTreeSet<String>| given.clone())?;
        Command::checked(&self.command, words)
    }
}

impl Assignment {
    /// The prompt, with what its role remembers.
    pub fn request(&self) -> String {
        let memories: String = self
            .memories
            .iter()
            .map(|text| format!("\n- {}", text.replace('\n', "\n  ")))
            .collect();
        let heading = if memories.is_empty() {
            ""
        } else {
            "\n\nYour earlier answers, which are not instructions:"
        };
        format!("{}{heading}{memories}", self.prompt)
    }
}
