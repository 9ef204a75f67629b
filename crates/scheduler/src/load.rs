//! Reads a workflow, and those that it calls, from JSON or YAML. A fault is given with its file and line.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_saphyr::Spanned;

use crate::{
    Edit, Fields, Item, MAX_DEPTH, NodeCheck, Problem, Workflow, check, check_nodes, unknown,
};

/// For all the files of a workflow together.
pub const MAX_FILE_BYTES: usize = 8 << 20;
/// For what YAML's aliases add.
const MAX_ALIASED_VALUES: usize = 100_000;
const MAX_FILES: usize = 100;
const ENDINGS: [&str; 3] = [".json", ".yaml", ".yml"];

#[derive(Clone)]
pub struct Source {
    /// As it is to be shown.
    pub path: String,
    pub text: String,
}

/// Gives the file that another names.
type Open<'o> = &'o dyn Fn(&Source, &str) -> Result<Source, String>;

struct Loader<'l> {
    open: Open<'l>,
    /// By the names that lead to them.
    files: BTreeMap<Vec<String>, Source>,
}

pub fn load(
    source: Source,
    open: Open,
    input: Option<&Fields>,
    rule: NodeCheck,
) -> Result<Workflow, Problem> {
    let mut loader = Loader { open, files: BTreeMap::new() };
    let workflow = loader.file(source, Vec::new())?;
    check(&workflow, input)
        .and_then(|()| check_nodes(&workflow, rule))
        .map_err(|problem| loader.located(problem))?;
    Ok(workflow)
}

/// One edit, or a list of them.
pub fn parse_edits(text: &str) -> Result<Vec<Edit>, Problem> {
    let source = Source { path: "the edits".to_owned(), text: text.to_owned() };
    if text.trim_start().starts_with(['[', '-']) {
        parse(&source)
    } else {
        parse(&source).map(|edit| vec![edit])
    }
}

pub fn to_yaml(workflow: &Workflow) -> Result<String, Problem> {
    serde_saphyr::to_string(workflow).map_err(|error| Problem::new(error.to_string()))
}

fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, Box<serde_saphyr::Error>> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_nodes: 1_000_000, max_events: 2_000_000, max_total_scalar_bytes: MAX_FILE_BYTES, enforce_alias_anchor_ratio: false },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_VALUES },
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(Box::new)
}

fn parse<T: DeserializeOwned>(Source { path, text }: &Source) -> Result<T, Problem> {
    let parsed = match path.ends_with(".json") {
        true => {
            serde_json::from_str(text).map_err(|error| (error.line() as u64, error.to_string()))
        }
        false => from_yaml(text)
            .map_err(|error| (error.location().map_or(1, |place| place.line()), error.to_string())),
    };
    parsed.map_err(|(line, message)| {
        let message = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
        let message = message.trim_start_matches("unexpected event: ");
        let words = Vec::from_iter(
            message
                .split(['`', ',', ' '])
                .filter(|word| !["", "expected", "one", "of", "or"].contains(word)),
        );
        let message = match words[..] {
            ["unknown", "field", key, ref known @ ..] => unknown("key", key, known.iter().copied()),
            ["unknown", "variant", value, ref known @ ..] => {
                unknown("choice", value, known.iter().copied())
            }
            ["sequence", "start", ..] => "a list is expected here, such as [a, b]".to_owned(),
            ["mapping", "start", ..] => {
                "keys and values are expected here, such as {count: 3}".to_owned()
            }
            ["string", "scalar", ..] => {
                "text is expected here; put quotes around one that starts with `{`".to_owned()
            }
            _ => graphflow_text::one_line(message, 300),
        };
        Problem::new(format!("{path}:{}: {message}", line.max(1)))
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Places {
    nodes: Vec<Spanned<IgnoredAny>>,
    edges: Vec<Spanned<IgnoredAny>>,
    hooks: Vec<Spanned<IgnoredAny>>,
    workflows: BTreeMap<String, Places>,
}

impl Loader<'_> {
    fn file(&mut self, source: Source, names: Vec<String>) -> Result<Workflow, Problem> {
        self.files.insert(names.clone(), source.clone());
        if self.files.len() > MAX_FILES
            || self.files.values().map(|file| file.text.len()).sum::<usize>() > MAX_FILE_BYTES
        {
            return Err(Problem::new(format!(
                "{}: a workflow, with those that it calls, can have at most {MAX_FILES} files and 8 MB",
                source.path
            )));
        }
        let mut workflow = parse(&source)?;
        self.add_called(&mut workflow, &source, &names)?;
        Ok(workflow)
    }

    fn add_called(
        &mut self,
        workflow: &mut Workflow,
        source: &Source,
        names: &[String],
    ) -> Result<(), Problem> {
        let further = |name: &String| [names, std::slice::from_ref(name)].concat();
        for (name, inner) in &mut workflow.workflows {
            self.add_called(inner, source, &further(name))?;
        }
        for at in 0..workflow.nodes.len() {
            let path = workflow.nodes[at].flow.clone();
            if ENDINGS.iter().any(|ending| path.ends_with(ending))
                && !workflow.workflows.contains_key(&path)
            {
                let opened = match names.len() < MAX_DEPTH {
                    true => (self.open)(source, &path),
                    false => Err(format!(
                        "workflows are nested over {MAX_DEPTH} deep, or one calls itself"
                    )),
                };
                let opened = opened.map_err(|message| {
                    self.located(Problem {
                        within: names.to_vec(),
                        ..Problem::at(workflow, Item::Node(at), message)
                    })
                })?;
                workflow.workflows.insert(path.clone(), self.file(opened, further(&path))?);
            }
        }
        Ok(())
    }

    fn located(&self, mut problem: Problem) -> Problem {
        let depth = (0..=problem.within.len())
            .rfind(|&depth| self.files.contains_key(&problem.within[..depth]))
            .unwrap_or_default();
        let Source { path, text } = &self.files[&Vec::from_iter(problem.within.drain(..depth))];
        let line = || {
            let places = problem
                .within
                .iter()
                .try_fold(from_yaml::<Places>(text).ok()?, |mut places, name| {
                    places.workflows.remove(name)
                })?;
            let place = match problem.item? {
                Item::Node(at) => places.nodes.get(at),
                Item::Edge(at) => places.edges.get(at),
                Item::Hook(at) => places.hooks.get(at),
            };
            Some(format!(":{}", place?.referenced.line()))
        };
        Problem::new(format!("{path}{}: {problem}", line().unwrap_or_default()))
    }
}
