//! Temporal's history keeps no secret, so data and prompts are masked on their way there.

use graphflow_error::Result;
use graphflow_scheduler::{Edit, Event, Fields, Kind, Node, Workflow};
use graphflow_secrets::{Syntax, mask, mask_json};

pub(crate) fn masked_fields(fields: Fields) -> Result<Fields> {
    Ok(serde_json::from_value(mask_json(fields.into()))?)
}

fn mask_text(text: &mut String) {
    *text = mask(text, Syntax::Prose).into_owned();
}

/// An agent never sees a prompt's secret. A command's own words must stay exact.
fn mask_node(node: &mut Node) {
    if node.kind == Kind::Task {
        mask_text(&mut node.prompt);
        node.metadata = mask_json(node.metadata.take());
    }
}

pub(crate) fn mask_workflow(workflow: &mut Workflow) {
    mask_text(&mut workflow.name);
    workflow.nodes.iter_mut().for_each(mask_node);
    workflow.workflows.values_mut().for_each(mask_workflow);
}

pub(crate) fn masked(mut event: Event) -> Result<Event> {
    match &mut event {
        Event::Started { workflow, input } => {
            mask_workflow(workflow);
            *input = masked_fields(std::mem::take(input))?;
        }
        Event::Succeeded { output, updates, .. } => {
            *output = mask_json(output.take());
            *updates = masked_fields(std::mem::take(updates))?;
        }
        Event::Edited { edits } => edits.iter_mut().for_each(|edit| match edit {
            Edit::Force { output, .. } => *output = mask_json(output.take()),
            Edit::Add { node } | Edit::Replace { node } => mask_node(node),
            Edit::Recover { steps, .. } => steps.iter_mut().for_each(mask_node),
            Edit::Describe { name, .. } => mask_text(name),
            _ => {}
        }),
        _ => {}
    }
    Ok(event)
}
