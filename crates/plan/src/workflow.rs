//! A plan's steps as a workflow.

use std::num::NonZeroU32;

use graphflow_scheduler::{Context, Edge, Node, OnLimit, Role, Tier, Workflow, literal};
use serde_json::json;

use crate::Step;

const WORKER: &str = "Make the change with the edit tool, and change only what the task needs. Then say in one line what you did.";
const VALIDATOR: &str = "Check whether the task below has been done in the files as they are now. Change nothing. Approve unless something that it asks for is missing or broken.";
const ROUNDS: NonZeroU32 = NonZeroU32::new(3).unwrap();

/// Each step is a task.
pub fn as_workflow(task: &str, steps: &[Step], retries: u32) -> Workflow {
    Workflow {
        name: task.trim().to_owned(),
        nodes: steps.iter().map(|step| step.to_node(retries)).collect(),
        ..Workflow::default()
    }
}

/// For models: a worker does each step, and does it again until a validator approves.
pub fn with_validators(task: &str, steps: &[Step], retries: u32) -> Workflow {
    let role = |instructions: &str, tier| Role {
        instructions: instructions.to_owned(),
        tier,
        ..Role::default()
    };
    let roles = [
        ("worker".to_owned(), role(WORKER, None)),
        ("validator".to_owned(), role(VALIDATOR, Some(Tier::Economy))),
    ];
    let mut workflow = Workflow { roles: roles.into(), ..as_workflow(task, &[], retries) };
    for (number, step) in steps.iter().enumerate() {
        let (worker, channel, id) =
            (step.to_node(retries), format!("problems_{number}"), format!("{}-check", step.id));
        let question = Some(Context::Question(worker.prompt.clone()));
        let feedback = format!(
            "\n{{% if {channel} %}}A check of the last try found: {{{{ {channel} }}}}{{% endif %}}"
        );
        let validator = Node {
            id: id.clone(),
            role: "validator".to_owned(),
            prompt: format!(
                "Check: {}\nIts files: {}",
                worker.prompt,
                literal(&step.writes.join(", "))
            ),
            context: question.clone(),
            depends_on: vec![step.id.clone()],
            retry: worker.retry.clone(),
            schema: json!({ "type": "object", "required": ["approved"], "properties": { "approved": { "type": "boolean" }, "problems": { "type": "string" } } }),
            set: [(channel, json!("output.problems | default('')"))].into_iter().collect(),
            metadata: json!({ "targets": step.details.targets, "reads": step.writes }),
            ..Node::default()
        };
        let back = Edge {
            from: id,
            to: step.id.clone(),
            when: "not output.approved".to_owned(),
            max_iterations: Some(ROUNDS),
            on_limit: OnLimit::Fail,
            ..Edge::default()
        };
        workflow.nodes.extend([
            Node {
                role: "worker".to_owned(),
                prompt: format!("{}{feedback}", worker.prompt),
                context: question,
                ..worker
            },
            validator,
        ]);
        workflow.edges.push(back);
    }
    workflow
}
