//! 1.0's plain output, `key=value; key=value`, made from its JSON.

use serde_json::Value;

pub type Line = fn(&Value) -> Vec<(&'static str, String)>;

pub fn render(line: Line, result: &Value) -> String {
    let pairs = line(result)
        .into_iter()
        .map(|(key, value)| format!("{key}={}", graphflow_text::one_line(&value, usize::MAX)));
    Vec::from_iter(pairs).join("; ")
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "none".to_owned(),
        other => other.to_string(),
    }
}

/// Each key with the value at its JSON pointer.
fn picked<const N: usize>(
    result: &Value,
    keys: [(&'static str, &str); N],
) -> Vec<(&'static str, String)> {
    keys.into_iter()
        .map(|(key, place)| (key, text(result.pointer(place).unwrap_or(&Value::Null))))
        .collect()
}

fn same<const N: usize>(result: &Value, keys: [&'static str; N]) -> Vec<(&'static str, String)> {
    keys.into_iter().map(|key| (key, text(&result[key]))).collect()
}

fn joined(list: &Value, separator: &str, item: impl Fn(&Value) -> String) -> String {
    Vec::from_iter(list.as_array().into_iter().flatten().map(item)).join(separator)
}

fn named(object: &Value) -> String {
    Vec::from_iter(
        object.as_object().into_iter().flatten().map(|(name, value)| format!("{name}:{value}")),
    )
    .join(",")
}

pub const PREVIEW: Line = |result| {
    let layers =
        [("L1", "/anchorsByLayer/l1"), ("L2", "/anchorsByLayer/l2"), ("L3", "/anchorsByLayer/l3")];
    let counts = [
        ("summary", "/summaryCount"),
        ("anchors", "/anchorCount"),
        ("tokens", "/tokenEstimate"),
        ("truncated", "/truncated"),
    ];
    [picked(result, counts), picked(result, layers)].concat()
};

pub const PLAN: Line = |result| {
    let node = |node: &Value| {
        let after = Some(joined(&node["dependencies"], ",", text)).filter(|ids| !ids.is_empty());
        format!(
            "{}[{}]:{}",
            text(&node["id"]),
            after.as_deref().unwrap_or("-"),
            text(&node["description"])
        )
    };
    // A reader splits the line at these.
    let safe = |text: String| text.replace(';', ",").replace(" | ", " / ");
    let (ideas, plan) = (
        joined(&result["ideas"], " | ", |idea| safe(text(idea))),
        joined(&result["nodes"], " | ", |one| safe(node(one))),
    );
    vec![("mode", text(&result["mode"])), ("ideas", ideas), ("plan", plan)]
};

pub const RUN: Line = |result| same(result, ["status", "attempts", "feedback"]);
pub const INDEX: Line =
    |result| same(result, ["indexedFiles", "indexedSymbols", "indexedReferences"]);
pub const REBUILD: Line =
    |result| same(result, ["cleared", "storePath", "indexedFiles", "indexedSymbols"]);
pub const ENRICH: Line = |result| same(result, ["enrichedCount"]);

pub const INSPECT: Line = |result| {
    let relations = joined(&result["topRelations"], ",", |one| {
        format!("{}:{}", text(&one["relation"]), one["count"])
    });
    let counts = picked(result, [("nodes", "/nodeCount"), ("edges", "/edgeCount")]);
    [counts, vec![("types", named(&result["nodeTypeCount"])), ("relations", relations)]].concat()
};

pub const SKILLS: Line = |result| {
    let top = joined(&result["skills"], ",", |one| {
        format!(
            "{}:{}/{}",
            text(&one["name"]).replace([',', ';'], ""),
            one["score"].as_f64().unwrap_or_default(),
            one["uses"]
        )
    });
    [same(result, ["source", "transport", "count"]), vec![("top", top)]].concat()
};

pub const DIAGNOSE: Line = |result| {
    let model = |role: &str| {
        format!("{}/{}", text(&result[role]["provider"]), text(&result[role]["model"]))
    };
    vec![
        ("dynamicRouting", if result["dynamicRouting"] == true { "on" } else { "off" }.to_owned()),
        ("health", named(&result["health"])),
        ("priority", joined(&result["priority"], ",", text)),
        ("planner", model("planner")),
        ("worker", model("worker")),
        ("validator", model("validator")),
        (
            "compression",
            format!("{}:{}", text(&result["compression"]["backend"]), model("compression")),
        ),
    ]
};

pub const NIGHTLY: Line = |result| {
    let reason = vec![("reason", text(&result["reason"]).replace(';', ","))];
    [same(result, ["events", "passRate", "avgTokens", "canary"]), reason, same(result, ["dataset"])]
        .concat()
};

pub const DOWNLOAD: Line = |result| {
    [
        picked(result, [("model", "/model"), ("target", "/targetPath")]),
        same(result, ["bytes", "skipped", "verified"]),
    ]
    .concat()
};
