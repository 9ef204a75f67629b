//! What keeps a large index cheap: shared layers, merging, a recalled walk and early answers.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::support::server::Server;
use crate::support::{Project, assert_equals_fresh, assert_has, assert_lacks};

const EARLY: &str = "still resolving edges";

/// The shop, with `count` files that each call into it.
fn with_users(count: usize) -> Project {
    let project = Project::shop();
    (0..count).for_each(|number| write_user(&project, number, "user"));
    project
}

fn write_user(project: &Project, number: usize, name: &str) {
    let text = format!("from shop.tax import tax_for\ndef {name}_{number}(): tax_for(1, 2)\n");
    project.write(format!("users/{}/{number}.py", number / 100), text);
}

#[test]
fn a_worktree_shares_the_layers_and_outlives_the_one_it_came_from() {
    let mut project = with_users(40);
    project.commit_all();
    project.text(&["index"]);
    project.git(&["worktree", "add", "--quiet", "../second"]);
    let (first, layers) = (project.root.clone(), project.layers());
    project.root = project.outside("second");
    project.edit("shop/tax.py", "RATES", "LEVIES");
    assert_eq!(project.json(&["index"])["parsedFiles"], 1);
    let ids = |paths: &[std::path::PathBuf]| {
        Vec::from_iter(paths.iter().map(|path| file_id::get_file_id(path).unwrap()))
    };
    assert_eq!(ids(&project.layers()), ids(&layers));

    project.text(&["index", "--rebuild", first.to_str().unwrap()]);
    assert!(!layers[0].exists());
    assert_eq!(project.json(&["index"])["parsedFiles"], 0);
    assert_equals_fresh(&project, "after the first worktree was rebuilt");
}

#[test]
fn once_most_files_have_changed_the_index_is_merged_into_one_layer() {
    let project = with_users(60);
    let mut server = Server::start(project.command(&["mcp"]));
    server.preview("tax_for");
    for (round, name) in ["client", "customer", "user"].into_iter().enumerate() {
        let before = project.layers();
        (round..50).for_each(|number| write_user(&project, number, name));
        std::fs::remove_file(project.root.join(format!("users/0/{}.py", 59 - round))).unwrap();
        assert_has(&server.preview(&format!("{name}_7")), "## users/0/7.py");
        // Windows cannot delete the layer that the server had open until the next merge.
        let most = if cfg!(windows) { 2 } else { 1 };
        assert!(
            (1..=most).contains(&project.layers().len()) && project.layers() != before,
            "{name}"
        );
        assert_equals_fresh(&project, name);
    }
    project.edit("shop/tax.py", "def tax_for", "def levy");
    assert_equals_fresh(&project, "after an edit that merged files depend on");
}

#[test]
#[cfg(unix)]
fn a_recalled_walk_hides_no_change() {
    let project = Project::shop();
    project.write(".gitignore", "hidden.py\nbuild/\n");
    project.write("hidden.py", "def needle_hidden(): pass\n");
    project
        .write("large.py", format!("def needle_large(): pass\n{}", "# filler\n".repeat(130_000)));
    project.write("build/out.txt", "");
    project.write("empty/__pycache__/a.txt", "");
    let changes: [(&str, &str, &str); 5] = [
        ("shop/tax.py", "def needle_edited(): pass\n", "needle_edited"),
        ("empty/new.py", "def needle_new(): pass\n", "needle_new"),
        ("large.py", "def needle_large(): pass\n", "needle_large"),
        ("build/compile_commands.json", "[]", "build/compile_commands.json"),
        (".gitignore", "build/\n", "needle_hidden"),
    ];
    let record = project.root.join(".graphflow/index.db-listing");
    for (path, text, target) in changes {
        _ = std::fs::remove_file(&record);
        while !record.exists() {
            std::thread::sleep(Duration::from_millis(60));
            assert_has(&project.run(&["graph", "outline", target]).stdout, "was not found");
        }
        assert_has(&project.run(&["graph", "outline", target]).stdout, "was not found");
        project.write(path, text);
        assert_lacks(&project.text(&["graph", "outline", target]), "was not found");
    }
}

#[test]
#[cfg(unix)]
fn a_large_first_index_is_searched_before_it_has_edges_and_is_finished_after_a_kill() {
    let project = with_users(10_000);
    let mut command = project.command(&["index", "--verbose"]);
    let mut writer = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(writer.stderr.take().unwrap()).lines();
    said.find(|line| line.as_ref().unwrap().contains("read in")).unwrap().unwrap();
    let stopped =
        std::process::Command::new("kill").args(["-STOP", &writer.id().to_string()]).status();
    assert!(stopped.unwrap().success());

    let early = project.run(&["context", "preview", "tax_for"]);
    let (mut server, grep) =
        (Server::start(project.command(&["mcp"])), project.run(&["grep", "def tax_for"]));
    let over_mcp = server.preview("tax_for");
    let mut walk = project
        .command(&["graph", "callers", "user_7", "--json"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    std::thread::sleep(Duration::from_millis(500));
    let has_waited = walk.try_wait().unwrap().is_none();
    writer.kill().unwrap();
    writer.wait().unwrap();

    assert_has(&early.stderr, EARLY);
    assert_has(&early.ok(), "def tax_for");
    assert_has(&grep.ok(), "shop/tax.py");
    ["def tax_for", EARLY].into_iter().for_each(|part| assert_has(&over_mcp, part));
    assert!(has_waited && walk.wait().unwrap().success());
    let report = project.json(&["index"]);
    assert!(
        report["parsedFiles"] == 0 && report["indexedReferences"].as_u64() > Some(20_000),
        "{report}"
    );
    assert_lacks(&server.preview("tax_for"), EARLY);
}
