//! How `apply` writes: whole, byte for byte, and so that it can be taken back.

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Project, assert_equals_fresh, assert_has, assert_lacks, list};

const PAIR: &str = "
//- a.py
def old_name(): pass
//- b.py
from a import old_name
old_name()
";

#[test]
fn bytes_outside_the_edits_stay_and_an_undo_restores_all() {
    let project = Project::new(PAIR);
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let files = |name: &str| {
        let user = format!(
            "from a import {name}\r\nTOKEN = 'ghp_R8mVq2LxT5nK7wYb3cJd9FhZs1Ae6Uo4PiGt'; {name}()\n"
        );
        [
            ("crlf.py", format!("\u{feff}{user}").into_bytes()),
            ("latin.py", [b"# caf\xe9\r\n", user.as_bytes()].concat()),
            ("wide.py", utf16(&format!("\u{feff}{user}"))),
            ("nul with space.py", format!("X = '\0'\n{user}").into_bytes()),
        ]
    };
    let assert_holds = |name: &str| {
        files(name).iter().for_each(|(path, bytes)| {
            assert_eq!(&std::fs::read(project.root.join(path)).unwrap(), bytes, "{path}")
        })
    };
    files("old_name").iter().for_each(|(path, bytes)| project.write(path, bytes));

    assert_lacks(&project.text(&["apply", "rename old_name to new", "--dry-run"]), "R8mVq2");
    assert_holds("old_name");
    let answer =
        project.json(&["apply", "--kind", "rename", "--target", "old_name", "--to", "new"]);
    assert_eq!((&answer["applied"], list(&answer["edits"]).len()), (&json!(true), 11));
    assert_lacks(&answer.to_string(), "R8mVq2");
    assert_holds("new");
    assert_equals_fresh(&project, "after apply");

    assert_lacks(&project.json(&["apply", "--undo"]).to_string(), "R8mVq2");
    assert_holds("old_name");
    assert_has(&project.run(&["apply", "--undo"]).stdout, "no change to undo");
}

#[test]
fn what_is_refused_changes_nothing_and_exits_with_1() {
    let project = Project::new(PAIR);
    project.text(&["apply", "move a.py to lib/c.py"]);
    project.edit("b.py", "old_name()", "old_name(1)");
    let contents = || {
        Vec::from_iter(
            project
                .contents()
                .into_iter()
                .filter(|(path, _)| !path.starts_with(project.root.join(".graphflow"))),
        )
    };
    let before = contents();
    for task in [
        "--undo",
        "make old_name faster",
        "rename missing to x",
        "move old_name to .git/hooks/x.py",
        "remove old_name",
    ] {
        let ran = project.run(&["apply", task]);
        assert!(
            matches!(ran.code, Some(1 | 2)) && (ran.code == Some(1) || task.contains(".git")),
            "{task}: {}",
            ran.stderr
        );
    }
    assert_eq!(contents(), before);
}

#[cfg(unix)]
#[test]
fn a_mode_stays_and_no_link_is_written_through() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new(PAIR);
    std::fs::set_permissions(project.root.join("a.py"), PermissionsExt::from_mode(0o750)).unwrap();
    std::fs::create_dir(project.outside("out")).unwrap();
    symlink(project.outside("out"), project.root.join("link")).unwrap();
    assert_ne!(project.run(&["apply", "move a.py to link/a.py"]).code, Some(0));
    project.text(&["apply", "rename old_name to new"]);
    project.text(&["apply", "move a.py to c.py"]);
    assert_eq!(project.root.join("c.py").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(project.outside("out").read_dir().unwrap().count(), 0);
}

#[test]
fn a_kill_leaves_all_files_changed_or_none() {
    let project = Project::new(PAIR);
    (0..150).for_each(|at| project.write(format!("u{at}.py"), "from a import old_name\n"));
    project.text(&["index"]);
    let mut child = project
        .command(&["apply", "rename old_name to new"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while project.read("a.py").contains("old_name") && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    _ = child.kill();
    child.wait().unwrap();
    project.text(&["search", "anything"]);
    let old = (0..150).filter(|at| project.read(&format!("u{at}.py")).contains("old_name")).count();
    assert_eq!(old, if project.read("a.py").contains("old_name") { 150 } else { 0 });
}

#[test]
fn only_a_server_that_may_write_applies() {
    let project = Project::new(PAIR);
    let change = json!({ "change": { "kind": "rename", "targets": ["old_name"], "to": "new" } });
    let mut closed = Server::start(project.command(&["mcp", "--read-only"]));
    assert_lacks(&closed.request("tools/list", json!({})).to_string(), "\"graphflow_apply\"");
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let hello =
        Server::spawn(project.command(&["mcp", "--read-only"])).request("initialize", client);
    assert_lacks(&hello.to_string(), "graphflow_apply");
    closed.request("tools/call", json!({ "name": "graphflow_apply", "arguments": change }));
    assert_has(&project.read("a.py"), "old_name");
    assert_has(
        &Server::start(project.command(&["mcp"])).text("apply", change),
        "Changed 3 lines in 2 files",
    );
    assert_has(&project.read("b.py"), "new()");
}
