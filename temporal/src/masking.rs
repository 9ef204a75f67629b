//! Temporal's history keeps no secret, so data is masked on its way there.

use graphflow_error::Result;
use graphflow_scheduler::{Edit, Event, Fields};
use graphflow_secrets::mask_json;

pub(crate) fn masked_fields(fields: Fields) -> Result<Fields> {
    Ok(serde_json::from_value(mask_json(fields.into()))?)
}

pub(crate) fn masked(mut event: Event) -> Result<Event> {
    match &mut event {
        Event::Started { input, .. } => *input = masked_fields(std::mem::take(input))?,
        Event::Succeeded { output, updates, .. } => {
            *output = mask_json(output.take());
            *updates = masked_fields(std::mem::take(updates))?;
        }
        Event::Edited { edits } => {
            for edit in edits {
                if let Edit::Force { output, .. } = edit {
                    *output = mask_json(output.take());
                }
            }
        }
        _ => {}
    }
    Ok(event)
}
