//! Episodes, skills, the gate on ranking, and the format that holds them.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::run::Run;
use crate::support::server::Server;
use crate::support::{Project, assert_has, assert_lacks, list, string};

const COMMAND: [&str; 3] = ["cli/args.py", "cli/main.py", "docs/commands.md"];

fn tool() -> Project {
    Project::new(
        "
        //- cli/args.py
        def parse_command(): pass
        //- cli/main.py
        def dispatch(): pass
        //- cli/impl/base.py
        def run(): pass
        //- docs/commands.md
        # Usage
        //- web/routes.py
        def route(): pass
        //- web/api.yml
        paths: none
        //- core/ledger.py
        def book(): pass",
    )
}

/// Writes the files in their order, whatever the clock's tick.
fn write(project: &Project, paths: &[&str]) {
    for (order, path) in (0..).zip(paths) {
        let file = project.root.join(path);
        project.write(path, std::fs::read_to_string(&file).unwrap_or_default() + "\n# more\n");
        let time = SystemTime::now() - Duration::from_secs(100 - order);
        std::fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
    }
}

/// A run whose steps, in turn, write those files and succeed.
fn carry_out(project: &Project, task: &str, steps: &[&[&str]]) -> String {
    let run = Run::start(project, &[task]);
    for paths in steps {
        let claim = run.claim();
        write(project, paths);
        assert_eq!(run.report(&claim, "--ok")["accepted"], true);
    }
    assert!(run.states().starts_with("completed"), "{}", run.states());
    run.id
}

fn add_command(project: &Project, name: &str) -> String {
    let own = format!("cli/impl/{name}.py");
    carry_out(
        project,
        &format!("Add a {name} command"),
        &[&[COMMAND[1], &own, COMMAND[0], COMMAND[2]]],
    )
}

fn nightly(project: &Project) -> Value {
    project.json(&["learn", "nightly"])
}

fn skills(project: &Project) -> Vec<Value> {
    nightly(project);
    list(&project.json(&["skill", "insights"])["skills"]).to_vec()
}

fn hints(project: &Project, task: &str) -> String {
    list(&project.json(&["plan", task])["steps"][0]["hints"])
        .iter()
        .map(|hint| string(hint) + "\n")
        .collect()
}

#[test]
fn every_run_becomes_an_episode_with_what_really_happened() {
    let project = Project::shop();
    let run = Run::start(&project, &["Fix `tax_for` for password = 'hunter2secret'"]);
    run.report(&run.claim(), "--failed --error=Wrong-file");
    let claim = run.claim();
    write(&project, &["deploy/app.yml", "shop/tax.py", "shop/rates.py"]);
    run.report(&claim, "--ok --lesson=Rates-are-deployed");
    Run::start(&project, &["Fix refund"]).command("cancel", &[]);
    project.configure(json!({ "runPolicy": { "maxAttempts": 1 } }));
    let retried = Run::start(&project, &["Fix checkout"]);
    retried.report(&retried.claim(), "--failed");
    let outcomes = || {
        Vec::from_iter(
            list(&project.json(&["learn", "episodes"])["episodes"])
                .iter()
                .map(|one| string(&one["outcome"])),
        )
    };
    assert_eq!(outcomes(), ["failed", "cancelled", "completed"]);
    retried.command("skip", &["1"]);
    assert_eq!(outcomes(), ["completed", "cancelled", "completed"]);

    let episode = project.json(&["learn", "episodes"])["episodes"][2].clone();
    assert_eq!(episode["changed"], json!(["deploy/app.yml", "shop/tax.py", "shop/rates.py"]));
    assert_eq!(episode["lessons"], json!(["Rates-are-deployed"]));
    let step = &episode["steps"][0];
    assert_eq!(
        (&step["shown"][0], &step["created"]),
        (&json!("shop/tax.py#tax_for"), &json!(["shop/rates.py"]))
    );
    assert_eq!((&step["failures"], &step["errors"]), (&json!(1), &json!(["Wrong-file"])));
    assert_lacks(&episode.to_string(), "hunter2secret");
}

#[test]
fn a_similar_episode_brings_its_decisions_into_a_plan() {
    let project = Project::shop();
    let run = Run::start(&project, &["Fix the tax rate for Austria"]);
    run.report(&run.claim(), "--failed --error=Rates-come-from-the-deployment");
    let claim = run.claim();
    write(&project, &["deploy/app.yml"]);
    run.report(&claim, "--ok");
    let similar = "Fix the tax rate for Belgium";
    for part in [
        &run.id,
        "It changed deploy/app.yml.",
        "without the planned shop/tax.py",
        "Rates-come-from",
    ] {
        assert_has(&hints(&project, similar), part);
    }
    assert_has(
        &Run::start(&project, &[similar]).claim()["step"]["reads"].to_string(),
        "deploy/app.yml",
    );
    assert_eq!(hints(&project, "Fix the CSRF token check"), "");
}

#[test]
fn steps_that_recur_and_succeed_become_a_skill_and_a_hint() {
    let project = tool();
    add_command(&project, "greet");
    assert_eq!(skills(&project), [] as [Value; 0]);
    let latest = [add_command(&project, "export"), add_command(&project, "purge")];
    let [skill] = &skills(&project)[..] else { panic!() };
    assert_eq!(
        skill["files"],
        json!(["cli/main.py", "cli/impl/*.py", "cli/args.py", "docs/commands.md"])
    );
    assert_eq!(
        (&skill["name"], &skill["uses"], &skill["lastOutcome"]),
        (&json!("add command"), &json!(3), &json!("pass"))
    );
    assert_eq!(skill["evidence"][0]["runId"], latest[1]);
    assert_eq!(skills(&project), std::slice::from_ref(skill));

    let hint = "Skill \"add command\", which held in 3 of 3 runs, changes in this order: cli/main.py, cli/impl/*.py";
    assert_has(&hints(&project, "Add a login command"), hint);
    assert_lacks(&hints(&project, "Add a route"), "Skill");
    let mut server = Server::start(project.command(&["mcp", "--all-tools"]));
    assert_has(
        &server.call("skill_insights", json!({ "limit": 1 })).unwrap(),
        "pass: \"Add a purge command\"",
    );
    project.configure(json!({ "skillPolicy": { "maxSkillHints": 0 } }));
    assert_lacks(&hints(&project, "Add a login command"), "Skill");
    project.configure(json!({ "learningPolicy": { "skillEvolution": { "minSuccess": 4 } } }));
    assert_eq!(skills(&project)[0]["retired"], "it no longer recurs");
}

#[test]
fn a_skill_follows_its_files_and_retires_when_they_go_or_it_stops_working() {
    let project = tool();
    project.commit_all();
    ["greet", "export"].iter().for_each(|name| _ = add_command(&project, name));
    let score = skills(&project)[0]["score"].as_f64().unwrap();
    project.commit_all();
    project.git(&["mv", "docs/commands.md", "docs/cli.md"]);
    project.git(&["mv", "cli/impl", "cli/verbs"]);
    project.commit_all();
    assert_eq!(
        skills(&project)[0]["files"],
        json!(["cli/main.py", "cli/verbs/*.py", "cli/args.py", "docs/cli.md"])
    );
    assert_eq!(skills(&project)[1]["retired"], "cli/impl/ is gone");

    project.configure(json!({ "runPolicy": { "maxAttempts": 1 } }));
    for name in ["one", "two", "three"] {
        let run = Run::start(&project, &[&format!("Add a {name} command")]);
        run.report(&run.claim(), "--failed");
    }
    let all = skills(&project);
    let skill = all.iter().find(|skill| skill["files"].to_string().contains("cli.md")).unwrap();
    assert_eq!(skill["retired"], "its last 3 goals failed or did without it");
    assert!(skill["score"].as_f64().unwrap() < score);
    assert_lacks(&hints(&project, "Add a login command"), "Skill");
}

#[test]
fn drafted_steps_of_one_file_each_form_their_tasks_skill() {
    let project = tool();
    let drafts = COMMAND.map(|path| json!({ "task": format!("Update {path}"), "writes": [path] }));
    project.write("../steps.json", json!(drafts).to_string());
    for name in ["purge", "sync"] {
        let run =
            Run::start(&project, &[&format!("Add a {name} command"), "--steps", "../steps.json"]);
        for path in COMMAND {
            let claim = run.claim();
            write(&project, &[path]);
            run.report(&claim, "--ok");
        }
    }
    assert_eq!(skills(&project)[0]["files"], json!(COMMAND));
    assert_has(&hints(&project, "Add a restore command"), "Similar run \"Add a sync command");
    assert_has(
        &project.text(&["plan", "Add a restore command", "--steps", "../steps.json"]),
        "Skill \"add command",
    );
}

#[test]
fn skills_that_follow_one_another_are_combined() {
    let project = tool();
    for (command, route) in [("greet", "hello"), ("purge", "trash")] {
        let task = format!("Add a {command} command, then add a {route} route");
        carry_out(&project, &task, &[&COMMAND, &["web/routes.py", "web/api.yml"]]);
    }
    let all = skills(&project);
    let combined = all.iter().find(|skill| skill["name"] == "add command, then add route").unwrap();
    assert_eq!(
        (all.len(), list(&combined["parts"]).len(), list(&combined["files"]).len()),
        (3, 2, 5)
    );
}

#[cfg(feature = "chat-models")]
#[test]
fn a_model_words_a_skill_once_and_only_if_the_user_names_it() {
    use crate::support::provider::{Act, Provider};
    let (project, provider) =
        (tool(), Provider::doing(Act::say("Wire it up, then write its docs.")));
    ["greet", "export"].iter().for_each(|name| _ = add_command(&project, name));
    project.configure(provider.config(json!({})));
    project.write(
        "graphflow.config.json",
        json!({ "learningPolicy": { "skillEvolution": { "model": "small" } } }).to_string(),
    );
    assert_eq!(skills(&project)[0]["description"], Value::Null);
    project.text(&["trust"]);
    nightly(&project);
    assert_has(&hints(&project, "Add a login command"), "≈ Wire it up");
    assert_eq!(
        (&skills(&project)[0]["description"], provider.seen().len()),
        (&json!("Wire it up, then write its docs."), 1)
    );
}

/// Tasks whose words lead to the routes, while the work is in `changed`.
fn billing_runs(project: &Project, numbers: std::ops::Range<usize>, changed: &str) {
    numbers.for_each(|number| {
        _ = carry_out(project, &format!("Fix the invoice route, case {number}"), &[&[changed]])
    });
}

fn invoice_files(project: &Project) -> Value {
    project.json(&["search", "invoice route case"])["files"].clone()
}

#[test]
fn episodes_change_the_ranking_only_after_a_replay_and_it_can_be_undone() {
    let project = tool();
    (0..6).for_each(|number| {
        project.write(format!("web/invoice{number}.py"), "def invoice_route(): pass\n")
    });
    billing_runs(&project, 0..4, "core/ledger.py");
    assert_eq!(nightly(&project)["canary"], "skipped");
    billing_runs(&project, 4..10, "core/ledger.py");
    let plain = invoice_files(&project);
    assert_lacks(&plain.to_string(), "ledger");
    assert_eq!([(); 2].map(|()| nightly(&project)["canary"].clone()), ["adopted", "unchanged"]);
    assert_has(&json!(list(&invoice_files(&project))[..5]).to_string(), "core/ledger.py");
    std::fs::remove_file(project.root.join(".graphflow/index.db-episodes")).unwrap();
    assert_has(&project.text(&["search", "invoice route case", "--explain"]), "episodes");

    project.text(&["learn", "undo"]);
    assert_eq!(invoice_files(&project), plain);
    project.run(&["learn", "undo"]).fails(1, "none to undo");
    assert_has(&string(&nightly(&project)["reason"]), "was undone");
    assert_eq!(project.json(&["learn", "nightly", "--retrain"])["canary"], "adopted");
    project.configure(json!({ "learningPolicy": { "trainingCadence": "weekly" } }));
    assert_has(&string(&nightly(&project)["reason"]), "less than a week old");
}

#[test]
fn a_change_that_the_latest_episodes_contradict_is_rejected() {
    let project = tool();
    billing_runs(&project, 0..8, "core/ledger.py");
    billing_runs(&project, 8..13, "web/routes.py");
    let plain = invoice_files(&project);
    assert_eq!(nightly(&project)["canary"], "rejected");
    assert_eq!(invoice_files(&project), plain);
}

#[test]
fn reflection_is_safe_twice_at_once_beside_a_server_and_writes_only_its_own_files() {
    let project = tool();
    assert_eq!(nightly(&project)["events"], 0);
    ["greet", "export"].iter().for_each(|name| _ = add_command(&project, name));
    let keys = json!({ "exportPath": "cli/main.py", "summaryPath": "out/learning-summary.json" });
    project.write("graphflow.config.json", json!({ "learningPolicy": keys }).to_string());
    let (source, mut server) =
        (project.read("cli/main.py"), Server::start(project.command(&["mcp"])));
    let [first, second] = std::thread::scope(|scope| {
        let both = [(); 2].map(|()| scope.spawn(|| nightly(&project)));
        assert_has(&server.preview("dispatch"), "def dispatch");
        both.map(|one| one.join().unwrap())
    });
    assert_eq!(first, second);
    assert_eq!(
        (&first["events"], &first["passRate"], &first["skills"]),
        (&json!(2), &json!(1.0), &json!(1))
    );
    assert!(first["avgTokens"].as_u64().unwrap() > 0);
    assert_eq!(project.read("cli/main.py"), source);
    assert_eq!(
        serde_json::from_str::<Value>(&project.read("out/learning-summary.json")).unwrap(),
        first
    );
    for name in ["dataset", "events"] {
        assert_eq!(project.read(&format!(".graphflow/learning-{name}.jsonl")).lines().count(), 2);
    }
}
