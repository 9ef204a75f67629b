use std::process::Stdio;

use crate::support::{Project, Ran, assert_has, symlink};

#[test]
fn bad_input_gets_one_line_with_the_cause_and_the_fix() {
    let project = Project::shop();
    project.run(&["index", "missing"]).fails(1, "missing does not exist; pass an existing folder");
    project.run(&["--root", "README.md", "index"]).fails(1, "is a file");
    for command in [&["search"][..], &["context", "preview"]] {
        project.run(&[command, &["  "]].concat()).fails(2, "the query is empty; give");
        project
            .run_with_stdin(&[command, &["-"]].concat(), &vec![b'a'; (1 << 20) + 1])
            .fails(2, "over 1 MB; shorten it");
    }
    project.run(&["context", "preview", "cart", "--max-tokens", "0"]).fails(2, "give at least 1");
    project.run(&["graph", "callers"]).fails(2, "the target is empty");
    assert_eq!(project.run(&["no-such-command"]).code, Some(2));
}

#[test]
fn a_query_just_under_the_limit_is_answered() {
    let log: String =
        (0..60_000).map(|number| format!("word{number}x a.b{}\n", number % 10)).collect();
    assert_has(
        &Project::shop()
            .run_with_stdin(&["search", "-"], format!("tax_for fails\n{log}").as_bytes())
            .ok(),
        "shop/tax.py",
    );
}

#[test]
fn global_flags_go_on_either_side_and_a_store_leaves_the_root_alone() {
    let project = Project::shop();
    let (root, store) = (project.root.to_str().unwrap(), project.outside("new/graph.db"));
    let flags = ["--root", root, "--store", store.to_str().unwrap(), "--json"];
    let run = |args: Vec<&str>| Ran::of(project.command(&args).current_dir("/")).ok();
    assert_eq!(
        run([&flags[..], &["search", "cart"]].concat()),
        run([&["search", "cart"], &flags[..]].concat())
    );
    assert!(store.is_file() && !project.root.join(".graphflow").exists());
}

#[test]
fn a_store_inside_the_root_is_not_indexed() {
    let project = Project::new("//- a.py");
    project.text(&["index", "--store", "data/own"]);
    assert_eq!(project.indexed_paths(&["--store", "data/own"]), ["a.py"]);
}

#[test]
fn no_file_of_the_users_is_taken_for_a_store() {
    let project = Project::shop();
    let before = project.read("shop/cart.py");
    project.run(&["index", "--store", "shop/cart.py"]).fails(1, "is not a GraphFlow index");
    std::fs::create_dir(project.root.join(".graphflow")).unwrap();
    symlink("../shop/cart.py", project.root.join(".graphflow/index.db")).unwrap();
    project.run(&["index"]).fails(1, "it is a symbolic link");
    assert_eq!(project.read("shop/cart.py"), before);
}

#[test]
fn index_and_rebuild_have_graph_aliases() {
    let project = Project::shop();
    let first = project.json(&["graph", "index", "."]);
    assert_eq!((&first["indexedFiles"], &first["parsedFiles"]), (&9.into(), &9.into()));
    for (args, parsed) in
        [(&["index"][..], 0), (&["index", "--rebuild"], 9), (&["graph", "rebuild"], 9)]
    {
        let report = project.json(args);
        assert_eq!(report["parsedFiles"], parsed);
        assert_eq!(
            (&report["indexedSymbols"], &report["indexedReferences"]),
            (&first["indexedSymbols"], &first["indexedReferences"])
        );
    }
}

#[test]
fn inspect_counts_agree_with_the_export() {
    let project = Project::shop();
    let (inspection, graph) =
        (project.json(&["graph", "inspect"]), project.json(&["graph", "export"]));
    assert_eq!(inspection["nodeCount"], graph["nodes"].as_array().unwrap().len());
    assert_eq!(inspection["edgeCount"], graph["edges"].as_array().unwrap().len());
    assert_eq!(inspection["nodeTypeCount"]["Module"], 5);
    assert_has(
        &project.text(&["graph", "inspect"]),
        "python: 7 files, 14 symbols; 11 calls: 55% resolved, 36% external, 9% unknown",
    );
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let project = Project::shop();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(project.command(&["graph", "export"]).stdout(Stdio::from(writer)));
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
}
