//! What real providers send, and demand.

use serde_json::{Value, json};

use crate::support::provider::{Act, KEY, Provider, Seen};
use crate::support::{Project, assert_has, assert_lacks, list};

const FLOW: &str = r#"{"nodes": [{"id": "a", "prompt": "Explain tax_for", "executor": "model", "retry": {"count": 0}}]}"#;

fn shop_with(script: impl Fn(&Seen) -> Act + Send + Sync + 'static) -> (Project, Provider) {
    let (project, provider) = (Project::shop(), Provider::start(script));
    project.configure(provider.config(json!({}))).write("flow.json", FLOW);
    (project, provider)
}

fn stream(delta: Value, reason: &str) -> Act {
    let chunks = [json!({ "delta": delta }), json!({ "delta": {}, "finish_reason": reason })];
    let events = chunks.map(|choice| format!("data: {}\n\n", json!({ "choices": [choice] })));
    Act::bytes(200, events.concat() + "data: [DONE]\n\n").with("content-type", "text/event-stream")
}

fn run(project: &Project) -> Value {
    project.outcome(&["run", "--workflow", "flow.json"])
}

#[test]
fn a_refusal_a_filtered_or_an_empty_reply_fails_its_task() {
    for act in [
        stream(json!({ "refusal": "I cannot help with that." }), "stop"),
        stream(json!({ "content": "It begins" }), "content_filter"),
        stream(json!({ "content": " " }), "stop"),
    ] {
        let (project, _provider) = shop_with(move |_| act.clone());
        assert_eq!(run(&project)["state"], "failed");
    }
}

#[test]
fn a_streamed_refusal_of_the_key_does_not_print_it() {
    let (project, provider) = shop_with(|_| Act::error(401, "invalid_api_key"));
    let ran = project.run(&["--verbose", "run", "--workflow", "flow.json"]);
    assert_eq!(provider.seen()[0].body["stream"], true);
    assert_lacks(&(ran.stdout + &ran.stderr), KEY);
}

#[test]
fn a_model_that_is_not_served_names_the_key_to_set() {
    let (project, _provider) = shop_with(|_| Act::error(404, "model_not_found"));
    let ran = project.run(&["run", "--workflow", "flow.json"]);
    assert_has(&(ran.stdout + &ran.stderr), "set tiers.");
}

#[test]
fn reasoning_is_turned_off_and_what_comes_of_it_is_sent_back() {
    let signature = json!({ "google": { "thought_signature": "c2ln" } });
    let function = json!({ "name": "read", "arguments": r#"{"path": "shop/tax.py"}"# });
    let call = json!({ "index": 0, "id": "1", "type": "function", "function": function, "extra_content": signature });
    let (project, provider) = shop_with(move |seen| match seen.rounds() {
        0 => stream(
            json!({ "reasoning_content": "Look first.", "tool_calls": [call] }),
            "tool_calls",
        ),
        _ => Act::say("It adds tax."),
    });
    assert_eq!(run(&project)["state"], "completed");
    let second = &provider.seen()[1].body;
    let own = list(&second["messages"]).iter().find(|one| one["role"] == "assistant").unwrap();
    assert_eq!(second["reasoning_effort"], "none");
    assert_eq!(own["reasoning_content"], "Look first.");
    assert_eq!(own["tool_calls"][0]["extra_content"], signature);
}

#[test]
fn the_models_edit_may_not_bring_the_placeholder_into_a_file() {
    let edit = json!({ "path": "shop/tax.py", "old": "RATES = ", "new": "password = \"REDACTED\"\nRATES = " });
    let (project, provider) = shop_with(move |seen| match seen.rounds() {
        0 => Act::Call("edit", edit.clone()),
        _ => Act::say("Done."),
    });
    project.write("flow.json", FLOW.replace(r#""id""#, r#""writes": ["shop/tax.py"], "id""#));
    run(&project);
    assert_lacks(&project.read("shop/tax.py"), "REDACTED");
    assert_has(&provider.seen()[1].prompt(), "REDACTED");
}

fn embeddings(seen: &Seen) -> Act {
    let count = list(&seen.body["input"]).len();
    let data = Vec::from_iter((0..count).map(|at| json!({ "index": at, "embedding": [1.0, 0.5] })));
    match seen.number {
        0 => Act::error(429, "rate_limit").with("retry-after", 0),
        _ if count > 10 => Act::error(400, "batch size is invalid"),
        _ => Act::json(200, json!({ "data": data })),
    }
}

#[test]
fn embeddings_wait_out_a_rate_limit_fit_the_batch_and_fail_loudly() {
    let (project, provider) = (Project::shop(), Provider::start(embeddings));
    let mut policy = provider.keys();
    policy["provider"] = json!("openai");
    project.configure(json!({ "embeddingPolicy": policy }));
    assert_eq!(project.json(&["index"])["embeddedSymbols"], 11);
    provider.turn(|_| Act::error(429, "rate_limit").with("retry-after", 0));
    project.write("more.py", "def more(): pass");
    project.run(&["index"]).stops_with("429");
}

#[test]
fn ollama_is_asked_for_a_context_that_holds_the_prompt_and_for_no_thinking() {
    let reply = json!({ "message": { "content": "It adds tax." }, "done": true });
    let (project, provider) = shop_with(move |_| Act::json(200, reply.clone()));
    let keys = json!({ "baseUrl": provider.origin, "model": "q:7b" });
    project.configure(json!({ "providers": { "ollama": keys } }));
    project.write("flow.json", FLOW.replace("Explain", &"Explain it all. ".repeat(3_000)));
    assert_eq!(run(&project)["state"], "completed");
    let Seen { path, body, .. } = &provider.seen()[0];
    assert_eq!((path.as_str(), &body["think"]), ("/api/chat", &json!(false)));
    assert!(body["options"]["num_ctx"].as_u64().unwrap() > 12_000, "{}", body["options"]);
}
