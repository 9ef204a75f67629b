//! What reaches for GraphFlow unasked: the hook, prompts and completions.

use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, eventually, list, string, tokens};
use serde_json::json;

#[test]
fn the_hook_adds_a_small_pack_only_when_it_is_sure() {
    let project = Project::shop();
    let hook = |input: &str| {
        let ran = project.run_with_stdin(&["hook", "claude"], input.as_bytes());
        assert_eq!(ran.stderr, "");
        ran.ok()
    };
    let on = |prompt: &str| {
        hook(&json!({ "prompt": prompt, "cwd": project.root.join("shop/..") }).to_string())
    };
    assert_eq!(on("why does `tax_for` raise?"), "");
    assert!(!project.root.join(".graphflow").exists());
    project.text(&["index"]);
    project.edit("shop/tax.py", "is known", "was found");
    for (prompt, source) in [
        ("why does `tax_for` raise?", "no rate was found"),
        ("how do we check the csrf token", "compare_digest"),
        ("PermissionError: CSRF token mismatch", "compare_digest"),
    ] {
        // On a busy machine it is silent rather than late.
        eventually(|| on(prompt).contains(source));
        assert!(tokens(&on(prompt)) <= 650);
    }
    for prompt in [
        "yes",
        "checkout",
        "thanks, commit that",
        "run the tests",
        "/review tax_for",
        "what is the total of 2 and 2?",
        "",
    ] {
        assert_eq!(on(prompt), "", "{prompt}");
    }
    assert_eq!(hook("not json"), "");
}

#[test]
fn prompts_carry_their_answers() {
    let project = Project::shop();
    project.commit_all();
    project.edit("shop/tax.py", "amount * RATES", "2 * amount * RATES");
    let mut server = Server::start(project.command(&["mcp"]));
    let listed = server.request("prompts/list", json!({}));
    assert_eq!(
        Vec::from_iter(list(&listed["result"]["prompts"]).iter().map(|one| string(&one["name"]))),
        ["context", "plan", "impact"]
    );
    for (name, arguments, answer) in [
        ("context", json!({ "query": "csrf token" }), "compare_digest"),
        (
            "plan",
            json!({ "task": "Rename tax_for to levy_for" }),
            "writes shop/cart.py, shop/tax.py",
        ),
        ("impact", json!({}), "Cart.total"),
    ] {
        let reply = server.request("prompts/get", json!({ "name": name, "arguments": arguments }));
        assert_has(&string(&reply["result"]["messages"][0]["content"]["text"]), answer);
    }
    assert_eq!(server.request("prompts/get", json!({ "name": "plan" }))["error"]["code"], -32602);
}

#[cfg(unix)]
#[test]
fn completions_work_in_bash_and_help_has_examples() {
    let project = Project::new("");
    project.write("../completions", project.text(&["completions", "bash"]));
    let script = "source ../completions; COMP_WORDS=(graphflow graph imp); COMP_CWORD=2; _graphflow graphflow imp graph; echo ${COMPREPLY[@]}";
    assert_eq!(
        Ran::of(project.program("bash").args(["-c", script])).ok(),
        "implementations importers impact\n"
    );
    for command in ["install", "search", "graph", "run", "lessons"] {
        assert_has(
            &project.text(&[command, "--help"]),
            &format!("Examples:\n  graphflow {command}"),
        );
    }
}
