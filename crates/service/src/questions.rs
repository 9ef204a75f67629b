//! The operations that ask something of the index.

use graphflow_config::Config;
use graphflow_error::{Result, UsageError, ensure};
use graphflow_host::{Current, Purpose};
use graphflow_llm_tasks::QueryModels;
use graphflow_monitor::{Monitor, notice};
use graphflow_navigate::{Answer, Format, Page, Relation, Walk, flow, navigate, navigate_changes};
use graphflow_search::{
    MAX_GUESSES, Pack, PackOptions, Question, Quotas, Reranker, Scope, expand_with_notes, map, pack,
};
use graphflow_snapshot::count_tokens;
use graphflow_store::Seal;

use crate::Workspace;

const MAX_BUDGET: usize = 200_000;
const MAX_LIST_ITEMS: usize = 200;
const HOOK_TOKENS: usize = 600;
const MAX_RERANKED: usize = 40;

#[derive(Debug, Default)]
pub struct PreviewRequest {
    pub query: String,
    /// Other wordings of the query, and names that its answer may have.
    pub also: Vec<String>,
    pub max_tokens: Option<usize>,
    pub path: Option<String>,
    pub focus: Vec<String>,
    pub exclude: Vec<String>,
    /// If there are any, they are expanded instead of searching.
    pub anchors: Vec<String>,
}

#[derive(Debug)]
pub struct NavigateRequest {
    pub relation: Relation,
    pub targets: Vec<String>,
    /// Takes the changes since this git revision as the targets.
    pub diff: Option<String>,
    pub path: Option<String>,
    pub max_tokens: Option<usize>,
    pub offset: usize,
}

fn usage(message: &str) -> UsageError {
    UsageError(message.to_owned())
}

pub(crate) fn budget(asked: Option<usize>, current: &Current) -> usize {
    asked.unwrap_or(current.config.graph_policy.max_context_tokens.get()).min(MAX_BUDGET)
}

pub(crate) fn check_budget(asked: Option<usize>) -> Result<()> {
    ensure!(asked != Some(0), usage("the token budget is 0; give at least 1"));
    Ok(())
}

pub(crate) fn read(query: &str, also: &[String]) -> Result<Question> {
    ensure!(
        also.len() <= MAX_GUESSES,
        UsageError(format!("`also` has over {MAX_GUESSES} items; give the likeliest"))
    );
    Ok(Question::parse(query)?.with_guesses(also))
}

/// A regular expression would be read as a few words, and give confident nonsense.
pub(crate) fn point_to_grep(query: &str) {
    let signs = [".*", ".+", "\\(", "\\b", "\\w", "\\d", "\\s", "[^"];
    if query.split_whitespace().nth(2).is_none() && signs.iter().any(|sign| query.contains(sign)) {
        notice("this looks like a regular expression, and was searched as words; `grep` finds the lines that match it".to_owned());
    }
}

pub(crate) fn reranker<'j>(
    config: &Config,
    order: &'j dyn Fn(&[String]) -> Vec<usize>,
) -> Option<Reranker<'j>> {
    let policy = &config.graph_policy.reranking;
    policy
        .enabled
        .then_some(Reranker { candidates: policy.candidates.get().min(MAX_RERANKED), order })
}

impl Workspace {
    pub fn preview(&self, request: &PreviewRequest, monitor: &dyn Monitor) -> Result<Pack> {
        check_budget(request.max_tokens)?;
        let (anchors, focus, exclude) = (
            self.paths(&request.anchors)?,
            self.paths(&request.focus)?,
            self.paths(&request.exclude)?,
        );
        point_to_grep(&request.query);
        let question =
            anchors.is_empty().then(|| read(&request.query, &request.also)).transpose()?;
        let path = request.path.as_deref().map(|path| self.host().relative(path));
        self.host().with_current(Purpose::Search, monitor, |current| {
            let max_tokens = budget(request.max_tokens, current);
            let Some(question) = &question else {
                return Ok(expand_with_notes(&current.snapshot, &anchors, max_tokens)?);
            };
            let (quota, compression) = (
                &current.config.graph_policy.layer_quota,
                &current.config.graph_policy.compression,
            );
            let [l1, l2, l3] =
                [quota.l1, quota.l2, quota.l3].map(|quota| quota.unwrap_or(usize::MAX));
            let helpers =
                QueryModels { models: &self.models(), config: current.config, question, monitor };
            let (order, notes) =
                (|cards: &[String]| helpers.order(cards), |all: &[_]| helpers.notes(all));
            let flow = match current.updated.has_edges() {
                true => flow(&current.snapshot, &request.query, max_tokens / 4)?
                    .map(|flow| flow + "\n\n"),
                false => None,
            };
            let flow_tokens = flow.as_deref().map_or(0, count_tokens);
            let options = PackOptions {
                max_tokens: max_tokens - flow_tokens,
                quotas: Quotas { l1, l2, l3 },
                is_adaptive: flow.is_none()
                    && compression.enable_adaptive_budget
                    && request.max_tokens.is_none(),
                falls_back_to_map: compression.enable_repo_map_fallback,
                only_if_sure: false,
                scope: Scope {
                    path: path.as_deref(),
                    focus: &focus,
                    similar: &self.vectors().similar(current, question),
                    reranker: reranker(current.config, &order),
                    limit: 0,
                },
                exclude: &exclude,
                writer: compression.enabled.then_some(&notes),
            };
            let pack = pack(&current.snapshot, question, &options)?;
            let Some(text) = flow.map(|flow| flow + &pack.text) else { return Ok(pack) };
            Ok(Pack { tokens: count_tokens(&text), text, max_tokens, ..pack })
        })
    }

    /// A small pack for a prompt, if there is an index and the answer is sure. No model is asked.
    pub fn hook_context(&self, prompt: &str, monitor: &dyn Monitor) -> Result<Option<String>> {
        let (question, location) = (Question::parse(prompt)?, self.location(&self.config()?)?);
        if location.is_in_memory || location.seal() == Seal::Missing {
            return Ok(None);
        }
        let options = PackOptions {
            max_tokens: HOOK_TOKENS,
            is_adaptive: false,
            falls_back_to_map: false,
            only_if_sure: true,
            quotas: Quotas { l1: 2, l2: 4, l3: 2 },
            scope: Scope::default(),
            exclude: &[],
            writer: None,
        };
        let found = self.host().with_current(Purpose::Question, monitor, |current| {
            Ok(pack(&current.snapshot, &question, &options)?)
        })?;
        Ok((!found.anchors.is_empty()).then_some(found.text))
    }

    pub fn map(
        &self,
        path: Option<&str>,
        max_tokens: Option<usize>,
        monitor: &dyn Monitor,
    ) -> Result<Pack> {
        check_budget(max_tokens)?;
        let path = path.map(|path| self.host().relative(path));
        self.host().with_current(Purpose::Question, monitor, |current| {
            Ok(map(&current.snapshot, path.as_deref(), budget(max_tokens, current))?)
        })
    }

    pub fn navigate(&self, request: &NavigateRequest, monitor: &dyn Monitor) -> Result<Answer> {
        let NavigateRequest { relation, offset, .. } = *request;
        let targets = self.paths(&request.targets)?;
        check_budget(request.max_tokens)?;
        if request.diff.is_some() {
            ensure!(
                matches!(relation, Relation::Impact | Relation::Tests),
                usage("only `impact` and `tests` take a diff")
            );
            ensure!(targets.is_empty(), usage("give either targets or a diff, not both"));
        } else {
            let is_given =
                !targets.is_empty() && targets.iter().all(|target| !target.trim().is_empty());
            ensure!(is_given, usage("the target is empty; give a name, a path or `path:line`"));
            ensure!(
                relation != Relation::Path || targets.len() == 2,
                usage("`path` takes two targets, a start and an end; over MCP, write `A -> B`")
            );
        }
        let path = request.path.as_deref().map(|path| self.host().relative(path));
        self.host().with_current(Purpose::Question, monitor, |current| {
            let page =
                Page { max_tokens: budget(request.max_tokens, current), offset, lists_all: false };
            let walk = Walk { relation, targets: &targets, path: path.as_deref(), page };
            Ok(match &request.diff {
                Some(revision) => {
                    navigate_changes(&current.snapshot, &walk, &self.changes_since(revision)?)?
                }
                None => match (navigate(&current.snapshot, &walk)?, &targets[..]) {
                    (answer, [target])
                        if answer.is_missing()
                            && relation == Relation::Source
                            && let Some(text) = self.installed_source(
                                &current.snapshot,
                                target,
                                page.max_tokens,
                            )? =>
                    {
                        answer.found_as(text, page)
                    }
                    (answer, _) => answer,
                },
            })
        })
    }

    /// `around` is a target, and how many edges to follow from it.
    pub fn export(
        &self,
        format: Format,
        around: Option<(&str, usize)>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<u8>> {
        ensure!(
            format != Format::Scip || around.is_none(),
            "a SCIP index is of the whole project; leave the target out"
        );
        let around = around.map(|(target, depth)| (self.host().relative(target), depth));
        let around = around.as_ref().map(|(target, depth)| (target.as_str(), *depth));
        self.host().with_current(Purpose::Question, monitor, |current| {
            Ok(graphflow_navigate::export(&current.snapshot, self.root(), format, around)?)
        })
    }

    fn paths(&self, paths: &[String]) -> Result<Vec<String>> {
        ensure!(
            paths.len() <= MAX_LIST_ITEMS,
            UsageError(format!(
                "a list has over {MAX_LIST_ITEMS} items; give fewer, or name their folder"
            ))
        );
        Ok(paths.iter().map(|path| self.host().relative(path)).collect())
    }
}
