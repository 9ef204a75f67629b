//! Agents claim steps and report them, and the reports are checked.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::run::{RENAME, Run};
use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, assert_lacks, eventually, list, string, tokens};

#[test]
fn a_rename_is_carried_through_and_leftovers_are_refused_by_line() {
    let project = Project::library(3);
    let run = Run::start(&project, &[RENAME]);
    assert_eq!(run.states(), "waiting: ready blocked");
    let first = run.claim();
    assert_eq!(run.claim()["step"], Value::Null);
    project.write("lib/core.py", "def new_name(:\n    return 1\n");
    let refused = run.report(&first, "--ok");
    assert_eq!(refused["accepted"], false);
    assert_eq!(refused["problems"][0], "lib/core.py:1: a new syntax error");
    assert_has(&string(&refused["problems"][1]), "lib/__init__.py:1: still refers to `old_name`");

    let again = run.claim();
    assert_eq!(again["step"]["retryHints"], refused["problems"]);
    project.write("lib/core.py", "def new_name():\n    return 1\n");
    project.edit("lib/__init__.py", "old_name", "new_name");
    assert_eq!(run.report(&again, "--ok")["problems"], json!([]));

    let last = run.claim();
    assert_has(&string(&last["step"]["context"]), "## lib/core.py#new_name (1-2)");
    assert_has(
        &string(&last["step"]["context"]),
        "app/user1.py\n 1: from lib import old_name\n 4: return old_name()",
    );
    run.do_step(&last);
    project.edit("app/user1.py", "return new_name", "return old_name");
    assert_has(&run.report(&last, "--ok")["problems"].to_string(), "app/user1.py:4: still refers");
    let last = run.claim();
    run.do_step(&last);
    assert_eq!(
        run.report(&last, "--ok"),
        json!({ "accepted": true, "problems": [], "warnings": [], "state": "completed" })
    );
    assert_eq!(run.claim()["step"], Value::Null);
}

#[test]
fn a_namesake_a_comment_or_an_old_error_refuses_nothing() {
    let project = Project::new(
        "
        //- cart.py
        class Cart:
            def get(self): pass
        def use(cart: Cart, options):
            cart.get()
            return options.get('a')
        def broken(:",
    );
    let run = Run::start(&project, &["Rename Cart.get to fetch"]);
    let claim = run.claim();
    project.edit("cart.py", "def get", "def fetch");
    project.edit("cart.py", "cart.get()", "cart.fetch()  # was get()");
    project.edit("cart.py", "'a'", "'b'");
    assert_eq!(run.report(&claim, "--ok")["problems"], json!([]));
}

#[test]
fn no_change_and_a_stray_write_are_warnings_and_an_unplanned_break_is_refused() {
    let project = Project::shop();
    let warnings = |work: &dyn Fn()| {
        let run = Run::start(&project, &["Refactor tax_for"]);
        let claim = run.claim();
        work();
        let verdict = run.report(&claim, "--ok");
        assert_eq!(verdict["accepted"], true);
        verdict["warnings"].to_string()
    };
    assert_has(&warnings(&|| {}), "no change");
    assert_has(
        &warnings(&|| project.write("stray.py", "x = 1")),
        "changed outside `writes`: stray.py",
    );
    let run = Run::start(&project, &["Refactor tax_for"]);
    let claim = run.claim();
    project.edit("shop/tax.py", "tax_for", "other");
    assert_has(
        &run.report(&claim, "--ok")["problems"].to_string(),
        "shop/cart.py:13: still refers to `tax_for`",
    );
}

#[test]
fn a_step_is_tried_three_times_and_can_then_be_retried_or_skipped() {
    let project = Project::library(3);
    let run = Run::start(&project, &[RENAME]);
    for attempt in 0..3 {
        let claim = run.claim();
        assert_eq!(list(&claim["step"]["retryHints"]).len(), attempt);
        assert_eq!(
            run.report(&claim, &format!("--failed --error=cause-{attempt}"))["accepted"],
            true
        );
    }
    assert_eq!(run.states(), "failed: failed skipped");
    assert_has(&project.text(&["runs", "status", &run.id]), "[2] skipped (step 1 failed)");
    run.command("retry", &["1"]);
    assert_eq!(run.states(), "waiting: ready blocked");
    run.command("skip", &["1"]);
    assert_eq!(run.states(), "waiting: skipped ready");
    let claim = run.claim();
    run.command("cancel", &[]);
    assert_eq!(run.report(&claim, "--ok")["problems"], json!(["the run was cancelled"]));
}

#[test]
fn of_eight_agents_one_wins_and_a_lease_that_ran_out_is_refused() {
    let project = Project::shop();
    let run = Run::start(&project, &["Fix tax_for"]);
    let start = |_| {
        project
            .command(&["runs", "claim", &run.id, "--json"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let claims = Vec::from_iter((0..8).map(start))
        .into_iter()
        .map(|child| Ran::from(child.wait_with_output().unwrap()).ok());
    let claims = claims.map(|text| serde_json::from_str::<Value>(&text).unwrap());
    let [winner] = &Vec::from_iter(claims.filter(|claim| claim["step"].is_object()))[..] else {
        panic!("not one winner")
    };
    run.report(winner, "--failed");

    let dead = run.command("claim", &["--lease-seconds", "1"]);
    eventually(|| run.states() == "waiting: ready");
    let alive = run.command("claim", &["--lease-seconds", "20"]);
    let renewed =
        run.command("renew", &["--lease", &string(&alive["lease"]), "--lease-seconds", "600"]);
    assert!(renewed["expires"].as_u64().unwrap() > alive["expires"].as_u64().unwrap() + 500_000);
    assert_has(&run.report(&dead, "--ok")["problems"].to_string(), "does not hold step 1");
    assert_eq!(run.states(), "running: claimed");
    assert_eq!(run.report(&alive, "--ok")["accepted"], true);
    assert_eq!(run.report(&alive, "--ok")["problems"], json!(["step 1 is already done"]));
}

#[test]
fn a_cycle_by_edit_is_refused_and_replanning_keeps_work_and_ids() {
    let project = Project::shop();
    let run =
        Run::start(&project, &["Rename refund to repay, then fix tax_for, then document `Cart`"]);
    let before = run.command("status", &[]);
    project.run(&["runs", "edit", &run.id, "1", "--after", "3"]).fails(1, "1 → 2 → 3 → 1");
    assert_eq!(run.command("status", &[]), before);

    let claim = run.claim();
    project.edit("shop/checkout.py", "refund", "repay");
    run.report(&claim, "--ok");
    run.command("edit", &["3", "--task", "Document Cart with an example"]);
    let status = run.command("replan", &[]);
    assert_eq!(run.states(), "waiting: done skipped blocked ready");
    assert_eq!(status["steps"][2]["task"], "Document Cart with an example");
    assert_eq!(
        (&status["steps"][2]["blockedBy"], &status["steps"][3]["id"]),
        (&json!(["4"]), &json!("4"))
    );
    project.run(&["runs", "skip", &run.id, "1"]).fails(1, "step 1 is already done");
}

#[test]
fn tests_run_only_with_the_user_s_word_and_only_a_new_failure_refuses() {
    let project = Project::shop();
    let config =
        json!({ "runPolicy": { "runVerify": true, "testCommand": ["sh", "check.sh", "{tests}"] } });
    project.write(
        "check.sh",
        "echo \"$@\" >> ../ran; echo password=hunter2secret; ! grep -q broken shop/tax.py",
    );
    project.write("graphflow.config.json", config.to_string());
    let verdict = |mark: &str| {
        let run = Run::start(&project, &["Fix tax_for"]);
        let claim = run.claim();
        project.edit("shop/tax.py", "RATES =", &format!("# {mark}\nRATES ="));
        run.report(&claim, "--ok")
    };
    assert_eq!(verdict("fine")["accepted"], true);
    assert!(!project.outside("ran").exists());

    project.text(&["trust"]);
    let refused = verdict("broken")["problems"].to_string();
    assert_has(&refused, "`sh check.sh tests/test_checkout.py` newly fails");
    assert_lacks(&refused, "hunter2secret");
    assert_has(&verdict("more")["warnings"].to_string(), "as it did before the run");
}

#[test]
fn runs_outlive_the_index_and_belong_to_their_worktree() {
    let mut project = Project::shop();
    project.commit_all();
    let [older, newer] = [(); 2].map(|()| Run::start(&project, &["Fix tax_for"]).id);
    project.git(&["clean", "-xdfq"]);
    let listed = |project: &Project| {
        list(&project.json(&["runs", "list"])["runs"])
            .iter()
            .map(|run| string(&run["runId"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(listed(&project), [newer, older.clone()]);
    let run = Run { project: &project, id: older };
    run.report(&run.claim(), "--failed --lesson=Rates-are-by-country");

    project.git(&["worktree", "add", "--quiet", "../second"]);
    project.root = project.outside("second");
    assert!(listed(&project).is_empty());
    assert_eq!(
        project.json(&["plan", "Refactor tax_for"])["steps"][0]["lessons"],
        json!(["Rates-are-by-country"])
    );
    assert_eq!(project.json(&["plan", "Refactor refund"])["steps"][0]["lessons"], json!([]));
    project.run(&["runs", "status", "../x"]).fails(1, "there is no run");
}

#[test]
fn over_mcp_one_agent_needs_one_call_for_each_step() {
    let project = Project::library(20);
    let mut server = Server::start(project.command(&["mcp"]));
    let plan = server.call("plan", json!({ "task": RENAME })).unwrap();
    assert!(plan.starts_with("Complex: 4 steps.") && tokens(&plan) < 600, "{plan}");
    assert_has(
        &server.call("run", json!({ "task": "Rename nothing_here to x" })).unwrap_err(),
        "Nothing is named",
    );
    let mut call = |tool: &str, mut arguments: Value| -> Value {
        arguments["format"] = json!("json");
        serde_json::from_str(&server.call(tool, arguments).unwrap()).unwrap()
    };
    let (mut claim, mut calls) = (call("run", json!({ "task": RENAME })), 0);
    let run = Run { project: &project, id: string(&claim["runId"]) };
    while claim["step"].is_object() {
        run.do_step(&claim);
        let number: u32 = string(&claim["step"]["id"]).parse().unwrap();
        claim = call(
            "report_outcome",
            json!({ "runId": run.id, "step": number, "lease": claim["lease"], "success": true }),
        );
        assert_eq!((&claim["accepted"], &claim["warnings"]), (&json!(true), &json!([])));
        calls += 1;
    }
    assert_eq!((calls, &claim["state"]), (4, &json!("completed")));
    let more =
        call("run", json!({ "runId": run.id, "steps": [{ "task": "Document `new_name`" }] }));
    assert_eq!(more["step"]["id"], "5");
    assert_eq!(call("report_outcome", json!({ "lessons": ["Keep it short"] }))["savedLessons"], 1);
}

#[test]
fn a_prototype_left_behind_and_a_mistyped_name_are_refused() {
    let project = Project::new(
        "
        //- u.h
        int sum(void);
        //- u.c
        #include \"u.h\"
        int sum(void) { return 1; }
        //- m.c
        #include \"u.h\"
        int main(void) { return sum(); }",
    );
    let run = Run::start(&project, &["rename sum to total"]);
    let claim = run.claim();
    project.edit("u.c", "sum", "total");
    assert_has(&run.report(&claim, "--ok")["problems"].to_string(), "u.h:1: still says `sum`");
    let claim = run.claim();
    project.edit("u.h", "sum", "total");
    project.edit("m.c", "sum", "totl");
    assert_eq!(run.report(&claim, "--ok")["problems"][0], "m.c:2: `totl` does not resolve");
}

#[test]
fn halfway_through_a_rename_new_steps_and_new_files_are_still_seen() {
    let project = Project::library(3);
    let run = Run::start(&project, &[RENAME]);
    let claim = run.claim();
    run.do_step(&claim);
    run.report(&claim, "--ok");
    let added = run.command("add", &["add a required parameter x to new_name"]);
    assert_has(&added["steps"][3]["writes"].to_string(), "app/user2.py");
    let claim = run.claim();
    project.write("app/late.py", "import lib\nlib.old_name()\n");
    run.do_step(&claim);
    run.report(&claim, "--ok");
    let claim = run.claim();
    run.do_step(&claim);
    assert_has(
        &run.report(&claim, "--ok")["problems"].to_string(),
        "app/late.py:2: probably still means",
    );
}

#[test]
fn a_new_task_replaces_steps_that_only_failed_and_brings_its_own_files() {
    let project = Project::shop();
    let run = Run::start(&project, &["Rename refund to repay"]);
    run.report(&run.claim(), "--failed");
    run.command("replan", &["Rename refund to undo"]);
    assert_eq!(run.states(), "waiting: skipped ready");
    let edited = run.command("edit", &["2", "--task", "Rename tax_for to levy_for"]);
    assert_eq!(edited["steps"][1]["writes"], json!(["shop/cart.py", "shop/tax.py"]));
}
