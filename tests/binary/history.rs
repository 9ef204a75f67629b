//! What real git histories add to ranking, impact and plans.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Project, assert_has, assert_lacks, eventually, list, string};

const SCHEMA: &str = "db/schema.sql";
const DOCS: &str = "docs/data model é.md";
const QUESTION: &str = "brute force lockout";

fn commit(project: &Project, message: &str, paths: &[&str]) {
    for path in paths {
        project.write(path, project.read(path) + "\n");
    }
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--message", message]);
}

/// Only its commits say what the check is for, and that a schema has docs.
fn shop() -> Project {
    let project = Project::shop();
    project.write(SCHEMA, "CREATE TABLE orders (id INTEGER);\n");
    project.write(DOCS, "# What is stored\n");
    project.commit_all();
    for column in ["colour", "size", "weight"] {
        commit(&project, &format!("Store the {column}"), &[SCHEMA, DOCS]);
    }
    commit(&project, "Lockout after brute force attempts", &["shop/security/csrf.py"]);
    project
}

fn first_file(project: &Project) -> String {
    string(&project.json(&["search", QUESTION])["files"][0]["path"])
}

fn commits_read(project: &Project) -> Value {
    project.json(&["index"])["history"]["commits"].clone()
}

fn companions(project: &Project, args: &[&str]) -> Vec<String> {
    let found =
        project.json(&[&["graph", "impact"], args].concat())["definitions"][0]["coChanges"].clone();
    found
        .as_array()
        .into_iter()
        .flatten()
        .map(|one| format!("{} {}/{}", string(&one["path"]), one["together"], one["commits"]))
        .collect()
}

#[test]
fn messages_lead_to_their_files_but_never_delay_the_first_answer() {
    let project = shop();
    assert_eq!([first_file(&project), first_file(&project)], ["", "shop/security/csrf.py"]);
    assert_has(&project.text(&["search", QUESTION, "--explain"]), "history");
    assert_has(&project.text(&["context", "preview", QUESTION]), "shop/security/csrf.py");
    assert_eq!(project.json(&["search", QUESTION, "--path", "tests"])["files"], json!([]));
    for keys in [json!({ "enableFlywheel": false }), json!({ "maxCommits": 0 })] {
        assert_eq!(first_file(project.configure(json!({ "learningPolicy": keys }))), "");
    }
    assert_eq!(
        commits_read(project.configure(json!({ "learningPolicy": { "maxCommits": 2 } }))),
        2
    );
}

#[test]
fn files_that_change_together_show_in_impact_and_plans() {
    let project = shop();
    let paths = project.indexed_paths(&[]);
    commit(&project, "Reformat", &[SCHEMA, "README.md"]);
    (0..31).for_each(|number| project.write(format!("many/{number}.txt"), "x"));
    commit(&project, "A sweep", &Vec::from_iter(paths.iter().map(String::as_str)));
    project.text(&["index"]);
    assert_eq!(companions(&project, &[SCHEMA]), [format!("{DOCS} 3/4")]);
    assert_has(
        &project.text(&["graph", "impact", SCHEMA]),
        &format!("Often changed with it: {DOCS} (3 of 4 commits)"),
    );
    let step = project.json(&["plan", "Add a column to db/schema.sql"])["steps"][0].clone();
    assert_eq!((&step["writes"], &step["reads"]), (&json!([SCHEMA]), &json!([DOCS])));
    assert_has(
        &string(&list(&step["hints"])[0]),
        "changed in 3 of the last 4 commits to db/schema.sql",
    );

    project.write(SCHEMA, "CREATE TABLE carts (id INTEGER);\n");
    assert_eq!(companions(&project, &["--diff"]).len(), 1);
    project.write(DOCS, "# Carts\n");
    assert!(companions(&project, &["--diff"]).is_empty());
}

#[test]
fn history_follows_renames_rewrites_and_branches() {
    let project = shop();
    project.text(&["index"]);
    project.git(&["mv", "shop/security/csrf.py", "shop/guard.py"]);
    commit(&project, "Flatten", &["shop/guard.py"]);
    assert_eq!(first_file(&project), "shop/guard.py");
    project.git(&["checkout", "--quiet", "HEAD~2"]);
    assert_eq!(first_file(&project), "");
    project.git(&["checkout", "--quiet", "main"]);
    project.git(&["pack-refs", "--all"]);
    assert_eq!(first_file(&project), "shop/guard.py");
    project.git(&["reset", "--quiet", "--soft", "HEAD~2"]);
    commit(&project, "Squashed", &[]);
    project.git(&["pack-refs", "--all"]);
    assert_eq!((first_file(&project), commits_read(&project)), (String::new(), json!(4)));
    project.write(".graphflow/index.db-history", "junk");
    assert_eq!(companions(&project, &[SCHEMA]).len(), 1);
}

#[test]
fn a_shallow_or_partial_clone_gives_what_it_has_and_fetches_nothing() {
    let mut project = shop();
    project.git(&["mv", "shop/cart.py", "shop/basket.py"]);
    commit(&project, "Rename", &["shop/basket.py"]);
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", project.root.display());
    project.git(&["clone", "--quiet", "--depth=3", &origin, "../shallow"]);
    project.git(&["clone", "--quiet", "--filter=blob:none", &origin, "../partial"]);

    project.root = project.outside("shallow");
    assert_eq!(commits_read(&project), 2);
    assert!(companions(&project, &[SCHEMA]).is_empty());
    project.git(&["fetch", "--quiet", "--unshallow"]);
    assert_eq!(companions(&project, &[SCHEMA]), [format!("{DOCS} 3/3")]);

    project.root = project.outside("partial");
    let objects = project.git(&["count-objects", "--verbose"]);
    assert_eq!(commits_read(&project), 5);
    assert_eq!(project.git(&["count-objects", "--verbose"]), objects);
}

#[test]
fn a_root_inside_a_repository_has_its_own_part_of_the_history() {
    let mut project = shop();
    project.root = project.root.join("shop");
    assert_eq!(project.json(&["index", "."])["history"]["commits"], 1);
    assert_eq!(first_file(&project), "security/csrf.py");
}

#[test]
fn with_no_commits_or_no_git_answers_are_plain() {
    let project = Project::shop();
    project.git(&["init", "--quiet"]);
    let ran = project.run(&["index"]);
    assert_eq!(ran.stderr, "");
    assert_lacks(&ran.ok(), "History");

    let project = shop();
    let without_git =
        |args: &[&str]| crate::support::Ran::of(project.command(args).env("PATH", "")).ok();
    assert_has(&without_git(&["index"]), "cannot run git");
    assert_has(&without_git(&["search", "tax_for"]), "shop/tax.py");
    assert_eq!(commits_read(&project), 4);
}

#[cfg(unix)]
#[test]
fn a_repositorys_git_config_starts_no_program() {
    let project = shop();
    let marker = project.outside("ran");
    let program = format!("touch '{}'; false", marker.display());
    for key in ["core.fsmonitor", "core.pager", "diff.external", "diff.any.textconv", "gpg.program"]
    {
        project.git(&["config", key, &program]);
    }
    project.git(&["config", "log.showSignature", "true"]);
    project.write(".git/info/attributes", "* diff=any\n");
    assert_eq!(commits_read(&project), 4);
    assert!(!marker.exists());
}

#[test]
fn a_server_reads_history_in_the_background_and_sees_each_commit() {
    let project = shop();
    let mut server = Server::start(project.command(&["mcp"]));
    eventually(|| server.preview(QUESTION).contains("csrf.py"));
    commit(&project, "Survive daylight saving", &["shop/payment.py"]);
    assert_has(&server.preview("daylight saving"), "shop/payment.py");
}
