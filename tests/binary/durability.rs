//! What users stored outlasts moves, damage and upgrades.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::run::Run;
use crate::support::{Project, Ran, assert_has, assert_lacks, list, string};

const LESSON: &str = "Rates are by country";

fn with_lesson() -> Project {
    let project = Project::shop();
    project.text(&["lessons", "add", LESSON, "--about", "tax_for"]);
    project
}

fn memory(project: &Project) -> PathBuf {
    project.root.join(".graphflow/memory.db")
}

fn states(runs: &Value) -> Vec<String> {
    list(&runs["runs"]).iter().map(|run| string(&run["state"])).collect()
}

/// The shop, with what the release of format 4 stored in it.
fn released() -> Project {
    let project = Project::shop();
    project.write(memory(&project), include_bytes!("support/released/memory-4.db"));
    project
}

#[test]
fn the_runs_of_format_4_go_on() {
    let project = released();
    let runs = project.json(&["runs", "list"]);
    assert_eq!(states(&runs), ["waiting", "waiting", "cancelled", "completed"]);
    let run = |at: usize| Run { project: &project, id: string(&runs["runs"][at]["runId"]) };
    let claim = run(0).claim();
    assert_eq!(claim["step"]["retryHints"], json!(["ran out of time"]));
    assert_eq!(claim["step"]["lessons"], json!([LESSON]));
    project.edit("shop/tax.py", "tax_for", "levy_for");
    assert_has(&run(0).report(&claim, "--ok")["problems"].to_string(), "shop/cart.py:13: still");

    let claim = run(1).claim();
    run(1).report(&claim, "--ok");
    assert_eq!(run(1).command("resume", &[])["channels"]["said"], json!(["hello", "goodbye"]));
}

#[test]
fn the_lessons_and_episodes_of_format_4_are_whole() {
    let project = released();
    let episodes = project.text(&["learn", "episodes"]);
    ["completed", "cancelled"].iter().for_each(|outcome| assert_has(&episodes, outcome));
    project.text(&["lessons", "export"]);
    assert_eq!(
        project.read("graphflow.lessons.jsonl"),
        include_str!("support/released/lessons-1.jsonl")
    );
    std::fs::rename(project.root.join("shop/tax.py"), project.root.join("levy.py")).unwrap();
    assert_has(&project.text(&["lessons", "list"]), "about levy.py#tax_for");
}

#[test]
fn exported_lessons_of_format_1_are_imported() {
    let project = Project::shop();
    project.write("graphflow.lessons.jsonl", include_str!("support/released/lessons-1.jsonl"));
    assert_eq!(project.json(&["lessons", "import"])["count"], 3);
    assert_has(&project.text(&["context", "preview", "tax_for"]), LESSON);
}

#[test]
fn a_newer_format_is_left_alone() {
    let project = released();
    let db = rusqlite::Connection::open(memory(&project)).unwrap();
    db.execute_batch("PRAGMA user_version = 99").unwrap();
    project.run(&["runs", "list"]).fails(1, "written by a newer GraphFlow");
    project.run(&["memory", "restore"]).fails(1, "nothing was restored");
}

#[test]
fn lessons_and_runs_outlast_a_first_git_init() {
    let project = with_lesson();
    project.text(&["run", "Fix tax_for"]);
    project.commit_all();
    assert_has(&project.text(&["context", "preview", "tax_for"]), LESSON);
    assert_eq!(states(&project.json(&["runs", "list"])), ["waiting"]);
}

#[test]
fn lessons_follow_a_project_that_moves_in_its_repository_and_go_to_no_other() {
    for commits in [false, true] {
        let project =
            Project::new("//- pkg/a.py\ndef rate(): pass\n//- other/b.py\ndef fee(): pass");
        project.commit_all();
        project.text(&["--root", "pkg", "lessons", "add", LESSON, "--about", "rate"]);
        project.git(&["mv", "pkg", "pkg2"]);
        if commits {
            project.commit_all();
        }
        assert_lacks(&project.text(&["--root", "other", "lessons", "list"]), LESSON);
        assert_has(&project.text(&["--root", "pkg2", "context", "preview", "rate"]), LESSON);
    }
}

#[test]
fn a_damaged_file_is_named_once_and_is_restored() {
    for length in [0, 5_000] {
        let project = with_lesson();
        let file = std::fs::File::options().write(true).open(memory(&project)).unwrap();
        file.set_len(length).unwrap();
        project.run(&["lessons", "list"]).fails(1, "graphflow memory restore");
        assert_has(&project.run(&["doctor"]).stdout, "graphflow memory restore");
        assert_has(&project.text(&["memory", "restore"]), "Restored");
        assert_has(&project.text(&["lessons", "list"]), LESSON);
        assert_eq!(project.run(&["memory", "restore"]).code, Some(1));
    }
}

#[test]
fn a_second_import_ties_what_an_interrupted_one_stored() {
    let project = Project::shop();
    project.write("graphflow.lessons.jsonl", include_str!("support/released/lessons-1.jsonl"));
    // An index that cannot be written ends the import after the lessons are stored.
    project.write(".graphflow/index.db/in the way", "");
    project.run(&["lessons", "import"]);
    assert_eq!(project.run(&["lessons", "export", "copy.jsonl"]).code, Some(0));
    assert_has(&project.read("copy.jsonl"), LESSON);
    std::fs::remove_dir_all(project.root.join(".graphflow/index.db")).unwrap();
    project.text(&["lessons", "import"]);
    project.edit("shop/tax.py", "tax_for", "levy_for");
    assert_has(&project.text(&["lessons", "list"]), "about shop/tax.py#levy_for");
}

#[test]
fn a_lesson_follows_its_function_among_many_that_look_alike() {
    let project = Project::new("");
    let function =
        |n| format!("def get_{n}(db):\n    rows = db.fetch('table{n}')\n    return sorted(rows)\n");
    project.write("many.py", String::from_iter((0..200).map(function)));
    for name in ["get_150", "get_7"] {
        project.text(&["lessons", "add", name, "--about", name]);
    }
    project.edit("many.py", "get_150", "load_users");
    project.edit("many.py", &function(7), "");
    let all = project.json(&["lessons", "list"]);
    let about = list(&all["lessons"]).iter().map(|lesson| &lesson["about"][0]);
    let about = Vec::from_iter(about.map(|one| string(&one["id"]) + " " + &string(&one["state"])));
    assert_eq!(about, ["many.py#get_7 gone", "many.py#load_users current"]);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_file_and_one_that_succeeds_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let (project, rules) = (Project::shop(), "Be brief.\n".repeat(20_000));
    project.write("CLAUDE.md", &rules);
    let path = project.root.join("CLAUDE.md");
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o640)).unwrap();
    let script = r#"trap "" XFSZ; ulimit -f 100; exec "$0" install claude --yes"#;
    let ran = Ran::of(project.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_graphflow")]));
    assert_eq!((ran.code, project.read("CLAUDE.md") == rules), (Some(1), true));
    assert_lacks(&format!("{:?}", project.contents().keys()), ".CLAUDE.md");
    project.text(&["install", "claude", "--yes"]);
    assert_has(&project.read("CLAUDE.md"), "graphflow");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn runs_are_deleted_and_pruned_and_lessons_stay() {
    let project = released();
    assert_has(&project.text(&["runs", "prune", "--older-than", "0", "--dry-run"]), "2 runs");
    project.text(&["runs", "prune", "--older-than", "0", "--keep", "1"]);
    let runs = project.json(&["runs", "list"]);
    assert_eq!(states(&runs), ["waiting", "waiting", "cancelled"]);
    let first = string(&runs["runs"][0]["runId"]);
    project.run(&["runs", "delete", &first, "run-nonesuch"]).fails(1, "run-nonesuch");
    project.text(&["runs", "delete", &first]);
    assert_eq!(states(&project.json(&["runs", "list"])), ["waiting", "cancelled"]);
    assert_eq!(project.json(&["lessons", "list"])["total"], 3);
}
