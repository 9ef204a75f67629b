//! What a runner is to do for one node, with every template filled in. It stands alone, so it can
//! be done on another machine.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::expression::{Variables, evaluate, render, text_of};
use crate::{Fields, Limits, Node, Server, Tool, Usage};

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

fn arguments(templates: &[String], variables: Variables) -> Result<Vec<String>, String> {
    templates.iter().map(|word| render(word, variables)).collect()
}

impl Command {
    pub(crate) fn of(node: &Node, variables: Variables) -> Result<Command, String> {
        let mut words = match node.shell.is_empty() {
            true => arguments(&node.command, variables)?,
            false => ["sh", "-c", &node.shell, "sh"].map(str::to_owned).to_vec(),
        };
        if !node.args.is_empty() {
            words.extend(
                evaluate(&node.args, variables)?
                    .as_array()
                    .ok_or("`args` must give a list")?
                    .iter()
                    .map(text_of),
            );
        }
        let env =
            node.env.iter().map(|(name, value)| Ok((name.clone(), render(value, variables)?)));
        Ok(Command {
            words,
            stdin: render(&node.stdin, variables)?,
            env: env.collect::<Result<_, String>>()?,
        })
    }
}

impl Tool {
    pub fn call(&self, given: &Fields) -> Result<Command, String> {
        Ok(Command {
            words: arguments(&self.command, &|_: &BTreeSet<String>| given.clone())?,
            ..Command::default()
        })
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
