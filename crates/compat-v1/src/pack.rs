//! A pack as 1.0's summary lines and anchors. Unlike 1.0's, the lines hold source.

use graphflow_error::{Context, Result};
use graphflow_monitor::Monitor;
use graphflow_search::{Anchor, Layer};
use graphflow_snapshot::count_tokens;
use serde_json::{Value, json};

use crate::{Compat, ids};

/// 1.0 reads its first default as its later one.
const OLD_BUDGET: usize = 400;
const USUAL_BUDGET: usize = 1_500;

fn budget(compat: &Compat) -> Result<usize> {
    let configured = compat.host.config()?.graph_policy.max_context_tokens.get();
    Ok(if configured == OLD_BUDGET { USUAL_BUDGET } else { configured })
}

/// Its id, and whether it is a symbol.
fn id_of(anchor: &Anchor) -> (String, bool) {
    match anchor.id.strip_prefix(&anchor.path).and_then(|rest| rest.strip_prefix('#')) {
        Some(name) if name.starts_with(&anchor.name) => (ids::of_symbol(&anchor.path, name), true),
        _ if anchor.layer == Layer::L3 => (anchor.id.clone(), false),
        _ => (ids::of_file(&anchor.path), false),
    }
}

fn kind_and_id(anchor: &Anchor) -> (&'static str, String) {
    match (anchor.layer, id_of(anchor)) {
        (Layer::L1, (id, true)) => ("Symbol", id),
        (Layer::L1, (id, false)) => ("File", id),
        (Layer::L2, _) => ("Module", ids::of_module(&anchor.path)),
        (Layer::L3, (id, _)) => ("Decision", id),
    }
}

pub(super) fn preview(compat: &Compat, query: &str, monitor: &dyn Monitor) -> Result<Value> {
    let pack = compat.engine.pack(query, Vec::new(), budget(compat)?, monitor)?;
    let (mut summary, mut anchors, mut layers, mut tokens) = (Vec::new(), Vec::new(), [0; 3], 0);
    let mut is_truncated = pack.truncated;
    for anchor in
        pack.anchors.iter().filter(|anchor| !anchor.passage.is_empty() && !anchor.id.ends_with('/'))
    {
        let (kind, id) = kind_and_id(anchor);
        let line = format!(
            "{kind}: {}",
            anchor.passage.trim().trim_start_matches("## ").trim_start_matches("Related\n")
        );
        let (cost, entry) =
            (count_tokens(&line), json!({ "id": id, "type": kind, "layer": anchor.layer }));
        if tokens + cost > pack.max_tokens {
            is_truncated = true;
            continue;
        }
        tokens += cost;
        summary.push(line);
        if !anchors.contains(&entry) {
            layers[anchor.layer as usize] += 1;
            anchors.push(entry);
        }
    }
    let listed = pack.anchors.iter().filter(|anchor| anchor.layer == Layer::L2);
    let (raw, percent) = (pack.whole_file_tokens.max(tokens), |part: usize, whole: usize| {
        (100 * part).checked_div(whole).unwrap_or(0)
    });
    Ok(json!({
        "query": query,
        "summaryCount": summary.len(),
        "anchorCount": anchors.len(),
        "summary": summary,
        "anchors": anchors,
        "tokenEstimate": tokens,
        "truncated": is_truncated,
        "anchorsByLayer": { "l1": layers[0], "l2": layers[1], "l3": layers[2] },
        "refillPreview": Vec::from_iter(listed.map(|anchor| id_of(anchor).0)),
        "tokenBudget": {
            "maxContextTokens": pack.max_tokens,
            "estimatedRawTokens": raw,
            "compressedTokens": tokens,
            "estimatedSavingsPercent": percent(raw - tokens, raw),
            "budgetUsedPercent": percent(tokens, pack.max_tokens),
        },
    }))
}

pub(super) fn anchor(compat: &Compat, id: &str, monitor: &dyn Monitor) -> Result<Value> {
    let anchors = vec![compat.legacy_anchor(id, monitor)?];
    let pack = compat.engine.pack("", anchors, budget(compat)?, monitor)?;
    let first = pack
        .anchors
        .first()
        .context("its first line does not fit; raise graphPolicy.maxContextTokens")?;
    let kind = if id.starts_with("module:") { "Module" } else { kind_and_id(first).0 };
    Ok(json!({
        "anchorId": id,
        "type": kind,
        "content": format!("{} @{}:{}", first.name, first.path, first.start_line),
        "sourcePath": first.path,
        "sourceLine": first.start_line,
        "sourceSnippet": pack.text,
    }))
}
