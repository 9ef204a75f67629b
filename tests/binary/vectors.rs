//! Search by meaning, with each provider.

use serde_json::json;

use crate::support::endpoint::{Endpoint, KEY, Mood};
use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, assert_lacks, eventually};

const CSRF: &str = "shop/security/csrf.py:4-7 check_csrf_token";

fn shop_with(config: &str) -> Project {
    let project = Project::shop();
    project.write(project.home.join(".graphflow.config.json"), config);
    project
}

fn embedded(project: &Project, args: &[&str]) -> u64 {
    project.json(args)["embeddedSymbols"].as_u64().unwrap()
}

#[test]
fn an_endpoint_finds_code_that_shares_no_word_and_pads_nothing() {
    assert!(!Project::shop().text(&["search", "prevent forgery", "--explain"]).contains("meaning"));
    let endpoint = Endpoint::start();
    let project = shop_with(&endpoint.config());
    assert_has(&project.run(&["search", "prevent forgery"]).stderr, "`graphflow index` makes them");
    project.text(&["index"]);
    assert_eq!(project.best_symbol("prevent forgery"), CSRF);
    assert_has(&project.text(&["context", "preview", "prevent forgery"]), "hmac.compare_digest");
    assert_has(&project.text(&["search", "prevent forgery", "--explain"]), "meaning");
    for args in
        [&["search", "launch a rocket"][..], &["search", "prevent forgery", "--path", "tests"]]
    {
        assert_has(&project.text(args), "No indexed code matches");
    }
}

#[test]
fn no_passage_is_embedded_twice() {
    let endpoint = Endpoint::start();
    let project = shop_with(&endpoint.config());
    assert_eq!(embedded(&project, &["index"]), 11);
    assert_eq!(embedded(&project, &["index", "--rebuild"]), 0);
    std::fs::rename(project.root.join("shop/security"), project.root.join("shop/guards")).unwrap();
    assert_eq!(embedded(&project, &["index"]), 0);
    assert_eq!(project.best_symbol("prevent forgery"), CSRF.replace("security", "guards"));
    endpoint.take_texts();
    project.edit("shop/checkout.py", "charge(-1)", "charge(-owed)");
    assert_eq!(embedded(&project, &["index"]), 1);
    assert_eq!(endpoint.take_texts(), ["refund.  def anything return charge owed"]);

    project.edit("shop/checkout.py", "def refund", "def undo");
    assert_has(&project.text(&["search", "reimburse somebody"]), "No indexed code matches");
}

#[test]
fn a_server_embeds_in_the_background_and_follows_edits() {
    let endpoint = Endpoint::start();
    let project = shop_with(&endpoint.config());
    let functions: String = (0..300).map(|n| format!("def tax_{n}(): pass\n")).collect();
    project.write("shop/many.py", functions);
    let mut server = Server::start(project.command(&["mcp"]));
    let mut ask = |query: &str| server.call("preview_context", json!({ "query": query })).unwrap();
    eventually(|| ask("prevent forgery").contains("def check_csrf_token"));
    project.write("shop/bank.py", "def refund_twice(): pass\n");
    eventually(|| ask("reimburse somebody").contains("def refund_twice"));
    std::fs::remove_file(project.root.join("shop/bank.py")).unwrap();
    assert_lacks(&ask("reimburse somebody"), "refund_twice");
}

#[test]
fn a_failing_endpoint_costs_no_answer_and_leaks_no_key() {
    let endpoint = Endpoint::start();
    let project = shop_with(&endpoint.config());
    endpoint.turn(Mood::Silent);
    let mut server = Server::start(project.command(&["mcp"]));
    eventually(|| !endpoint.take_texts().is_empty());
    assert_has(
        &server.call("preview_context", json!({ "query": "cart total" })).unwrap(),
        "def total",
    );
    drop(server);

    endpoint.turn(Mood::Helpful);
    project.text(&["index"]);
    for (mood, cause) in [(Mood::Silent, "timeoutMs"), (Mood::Refusing, "refused the key")] {
        endpoint.turn(mood);
        let ran = project.run(&["search", "cart total"]);
        assert_has(&ran.stderr, cause);
        assert_lacks(&ran.stderr, KEY);
        assert_has(&ran.ok(), "Cart.total");
    }
}

#[test]
fn a_repository_cannot_start_a_model() {
    let endpoint = Endpoint::start();
    let project =
        shop_with(&endpoint.config().replace(r#""provider""#, r#""enabled":false,"provider""#));
    for section in [json!({ "enabled": true }), json!({ "enabled": null })] {
        project.write("graphflow.config.json", json!({ "embeddingPolicy": section }).to_string());
        assert_eq!(embedded(&project, &["index"]), 0);
    }
    let project = Project::shop();
    project.write("graphflow.config.json", r#"{"embeddingPolicy": {"provider": "openai"}}"#);
    let index = || {
        Ran::of(
            project
                .command(&["index"])
                .env("OPENAI_BASE_URL", &endpoint.url)
                .env("OPENAI_API_KEY", KEY),
        )
    };
    assert_has(&index().stderr, "embeddingPolicy.provider is ignored");
    assert!(endpoint.take_texts().is_empty());
    project.text(&["trust"]);
    assert_has(&index().ok(), "Embedded 11 symbols");
}

#[test]
fn hashing_forgives_misspelt_words() {
    let project = Project::shop();
    project.write("graphflow.config.json", r#"{"embeddingPolicy": {"provider": "hash"}}"#);
    project.text(&["index"]);
    assert_eq!(project.best_symbol("refundd anythingg"), "shop/checkout.py:9-10 refund");
}

/// Downloads 23 MB.
#[cfg(feature = "local-model")]
#[test]
fn a_local_model_is_fetched_only_when_asked_and_knows_synonyms() {
    let project = shop_with(r#"{"embeddingPolicy": {"enabled": true}}"#);
    assert_has(&project.run(&["index"]).stderr, "graphflow model download Xenova/all-MiniLM-L6-v2");
    project.run(&["model", "download", "../up"]).fails(1, "no model's name");
    let online = |args: &[&str]| {
        Ran::of(
            project
                .command(args)
                .envs(std::env::vars_os())
                .envs(["HOME", "USERPROFILE"].map(|name| (name, &project.home))),
        )
    };
    let config = project.home.join(".graphflow.config.json");
    project.write(&config, r#"{"embeddingPolicy": {"enabled": false}}"#);
    online(&["install", "cursor", "--yes", "--vectors"]).fails(1, "its own embeddingPolicy");
    std::fs::remove_file(&config).unwrap();
    online(&["install", "cursor", "--yes"]).ok();
    online(&["install", "cursor", "--vectors", "--dry-run"]).ok();
    assert!(!config.exists() && !project.home.join(".graphflow/models").exists());
    assert_has(&online(&["install", "cursor", "--yes", "--vectors"]).stderr, "is now in");
    assert_has(&online(&["model", "download", "Xenova/all-MiniLM-L6-v2"]).ok(), "is already in");
    assert_eq!(embedded(&project, &["index"]), 11);
    project.write("graphflow.config.json", r#"{"embeddingPolicy": {"timeoutMs": 60000}}"#);
    assert_eq!(project.best_symbol("give money back"), "shop/checkout.py:9-10 refund");
}
