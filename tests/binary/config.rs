use std::path::Path;

use expect_test::expect_file;

use crate::support::{Project, Ran, assert_has, assert_lacks};

fn budget(project: &Project, flags: &[&str]) -> u64 {
    project.json(&[&["context", "preview", "cart"], flags].concat())["maxTokens"].as_u64().unwrap()
}

fn with_budget(tokens: u32) -> String {
    format!(r#"{{"graphPolicy": {{"maxContextTokens": {tokens}}}}}"#)
}

#[test]
fn later_layers_win_key_by_key_and_an_explicit_file_is_read_alone() {
    let project = Project::shop();
    assert_eq!(budget(&project, &[]), 1500);
    project.write(
        project.home.join(".graphflow.config.json"),
        r#"{"graphPolicy": {"maxContextTokens": 901, "exclude": ["*.md"]}}"#,
    );
    assert_eq!(budget(&project, &[]), 901);
    project.write("graphflow.config.json", format!("\u{feff}{}\r\n", with_budget(902)));
    assert_eq!(budget(&project, &[]), 902);
    project.write(".graphflow/config.json", with_budget(903));
    assert_eq!(budget(&project, &[]), 903);
    assert_eq!(project.skips(), ["README.md: excluded by config"]);
    project.write("other.json", "{}");
    assert_eq!(budget(&project, &["--config", "other.json"]), 1500);
    assert_eq!(budget(&project, &["--max-tokens", "904"]), 904);
}

#[test]
fn a_broken_file_is_named_with_its_line() {
    let project = Project::shop();
    for broken in
        ["{\n\"graphPolicy\": {\n,}}", "{\n\"graphPolicy\": {\n\"maxContextTokens\": \"many\"}}"]
    {
        project.write("graphflow.config.json", broken);
        project.run(&["index"]).fails(1, "graphflow.config.json:3: ");
        project
            .run(&["index", "--config", "graphflow.config.json"])
            .fails(1, "graphflow.config.json:3: ");
        project
            .run(&["mcp", "--config", "graphflow.config.json"])
            .fails(1, "graphflow.config.json:3: ");
    }
    project
        .run(&["index", "--config", "missing.json"])
        .fails(1, "cannot read the config missing.json");
}

#[test]
fn a_misspelt_key_gets_a_notice() {
    let project = Project::new("//- graphflow.config.json\n{\"graphPolicy\": {\"maxTokes\": []}}");
    assert_has(&project.run(&["index"]).stderr, "no effect: graphPolicy.maxTokes");
}

#[test]
fn a_projects_reach_needs_trust_which_lapses_when_it_changes() {
    let project = Project::shop();
    let configure = |store: &str, tokens: u32| {
        let policy = format!(
            r#""graphStorePath": "../{store}", "exclude": ["${{HIDDEN}}"], "maxContextTokens": {tokens}"#
        );
        project.write("graphflow.config.json", format!(r#"{{"graphPolicy": {{{policy}}}}}"#));
    };
    let index = || Ran::of(project.command(&["index"]).env("HIDDEN", "README.md"));
    configure("first.db", 700);
    let untrusted = index();
    assert_has(&untrusted.stderr, "graphPolicy.exclude, graphPolicy.graphStorePath is ignored");
    assert_lacks(&untrusted.stdout, "README.md");
    assert!(!project.outside("first.db").exists());
    assert_eq!(budget(&project, &[]), 700);

    assert_has(&project.text(&["trust"]), "graphPolicy.graphStorePath");
    configure("first.db", 800);
    assert_has(&index().ok(), "excluded by config: README.md");
    assert!(project.outside("first.db").exists());

    configure("second.db", 800);
    assert_has(&index().stderr, "graphflow trust");
    assert!(!project.outside("second.db").exists());
}

#[test]
fn a_link_does_not_smuggle_a_store_out_of_the_root() {
    let project = Project::new(
        "//- graphflow.config.json\n{\"graphPolicy\": {\"graphStorePath\": \"up/x.db\"}}",
    );
    crate::support::symlink("..", project.root.join("up")).unwrap();
    assert_has(&project.run(&["index"]).stderr, "not trusted");
    assert!(!project.outside("x.db").exists());
}

#[test]
fn no_other_spelling_of_a_store_path_escapes_trust() {
    let project = Project::new("//- pkg/__init__.py");
    crate::support::symlink("../planted", project.root.join("x.db.lock")).unwrap();
    for (policy, said) in [
        (r#"[[], [], [], 1048576, "../planted"]"#, "must be JSON objects"),
        (r#"{"graphStorePath": "pkg/__init__.py"}"#, "not trusted"),
        (r#"{"graphStorePath": "x.db"}"#, "it is a symbolic link"),
    ] {
        project.write("graphflow.config.json", format!(r#"{{"graphPolicy": {policy}}}"#));
        assert_has(&project.run(&["index"]).stderr, said);
        assert!(!project.outside("planted").exists() && project.read("pkg/__init__.py").is_empty());
    }
}

#[test]
fn init_writes_a_sound_config_and_never_overwrites() {
    let project = Project::new("");
    project.text(&["config", "init"]);
    assert_eq!(project.run(&["index"]).stderr, "");
    let on = serde_json::json!({ "enabled": true });
    project.configure(serde_json::json!({ "graphPolicy": { "reranking": on, "compression": on } }));
    let uses = project.json(&["route", "diagnose"]);
    assert_eq!([&uses["reranking"]["enabled"], &uses["compression"]["enabled"]], [true, true]);
    project.write("graphflow.config.json", "mine");
    project.run(&["config", "init"]).fails(1, "already exists");
    assert_eq!(project.read("graphflow.config.json"), "mine");
}

#[test]
fn the_published_schema_and_example_are_current() {
    let (project, docs) =
        (Project::new(""), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs"));
    expect_file![docs.join("graphflow.config.schema.json")]
        .assert_eq(&project.text(&["config", "schema"]));
    let ran = project.run(&[
        "index",
        "--config",
        docs.join("graphflow.config.example.json").to_str().unwrap(),
    ]);
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
}
