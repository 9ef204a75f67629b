//! What is particular to Windows: its paths, its batch files, and files that are held open.
#![cfg(windows)]

use std::os::windows::fs::OpenOptionsExt;

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Project, assert_has, assert_lacks, list, string};

const FILE_SHARE_READ: u32 = 1;

#[test]
fn a_path_can_have_backslashes_and_a_drive_in_either_case() {
    let project = Project::shop();
    let expected = project.text(&["graph", "callers", "shop/tax.py#tax_for"]);
    let absolute = project.root.join(r"shop\tax.py").display().to_string();
    let lower = absolute[..1].to_lowercase() + &absolute[1..];
    for path in [r"shop\tax.py", r".\shop\tax.py", &absolute, &lower, &absolute.replace('\\', "/")]
    {
        assert_eq!(
            project.text(&["graph", "callers", &format!("{path}#tax_for")]),
            expected,
            "{path}"
        );
    }
    let root = project.root.display().to_string().to_uppercase();
    assert_eq!(
        project.text(&["--root", &root, "graph", "callers", "shop/tax.py#tax_for"]),
        expected
    );
}

fn deep_project() -> (Project, String) {
    let (project, path) = (Project::new(""), format!("{}deep.py", "a_long_name/".repeat(25)));
    project.write(&path, "def old_name(): pass\r\nold_name()\r\n");
    (project, path)
}

#[test]
fn a_file_beyond_260_characters_is_quoted() {
    let (project, path) = deep_project();
    let pack = project.text(&["context", "preview", "old_name"]);
    assert_has(&pack, &format!("## {path}#old_name (1-1)\ndef old_name(): pass"));
}

#[test]
fn a_file_beyond_260_characters_is_edited() {
    let (project, path) = deep_project();
    project.text(&["apply", "rename old_name to new_name"]);
    assert_eq!(project.read(&path), "def new_name(): pass\r\nnew_name()\r\n");
}

#[test]
fn a_server_follows_writes_and_renames_in_another_case() {
    let project = Project::shop();
    let mut server = Server::start(project.command(&["mcp"]));
    server.preview("tax_for");
    project.write("SHOP/TAX.PY", "def levy(): pass\n");
    assert_has(&server.preview("levy"), "## shop/tax.py#levy");
    // In two moves, as git does it.
    for (old, new) in [("shop/tax.py", "shop/moved"), ("shop/moved", "shop/Tax.py")] {
        std::fs::rename(project.root.join(old), project.root.join(new)).unwrap();
    }
    let answer = server.preview("levy");
    assert_has(&answer, "## shop/Tax.py#levy");
    assert_lacks(&answer, "shop/tax.py");
    std::fs::remove_file(project.root.join("shop/TAX.py")).unwrap();
    assert_lacks(&server.preview("levy"), "#levy");
}

#[test]
fn a_file_that_is_held_open_stops_a_change_and_leaves_all_as_it_was() {
    let project = Project::shop();
    let before = ["shop/cart.py", "shop/tax.py"].map(|path| project.read(path));
    let mut options = std::fs::File::options();
    let held = options
        .read(true)
        .share_mode(FILE_SHARE_READ)
        .open(project.root.join("shop/tax.py"))
        .unwrap();
    project.run(&["apply", "rename tax_for to levy"]).stops_with("tax.py");
    assert_eq!(["shop/cart.py", "shop/tax.py"].map(|path| project.read(path)), before);
    drop(held);
    project.text(&["apply", "rename tax_for to levy"]);
    assert_has(&project.read("shop/cart.py"), "levy(net");
}

#[test]
fn a_batch_file_is_found_by_its_name_and_can_be_an_agent() {
    let project = Project::shop();
    project.write("../bin/helper.cmd", "@echo off\r\necho said %1\r\n");
    let nodes = json!([
        { "id": "tool", "kind": "tool", "command": ["helper", "hello"] },
        { "id": "task", "prompt": "Explain tax_for", "executor": "helper done" },
    ]);
    project.write("w.json", json!({ "nodes": nodes }).to_string());
    let mut command = project.command(&["run", "--workflow", "w.json", "--json"]);
    let ran = crate::support::Ran::of(command.env("PATH", project.outside("bin")));
    let run: serde_json::Value = serde_json::from_str(&ran.ok()).unwrap();
    let outputs = Vec::from_iter(list(&run["steps"]).iter().map(|step| string(&step["output"])));
    assert_eq!(outputs, ["said hello", "said done"]);
}

#[test]
fn a_batch_file_gets_a_prompt_of_several_lines_on_stdin() {
    let project = Project::shop();
    project.write("../bin/helper.cmd", "@echo off\r\necho %1\r\nmore\r\n");
    let helper = project.outside(r"bin\helper.cmd");
    let executor = format!("'{}' {{prompt}}", helper.display());
    let nodes = json!([{ "id": "task", "prompt": "Explain\ntax_for", "executor": executor }]);
    project.write("w.json", json!({ "nodes": nodes }).to_string());
    let run = project.outcome(&["run", "--workflow", "w.json"]);
    let output = string(&run["steps"][0]["output"]);
    assert_has(&output, "The step is on stdin");
    assert_has(&output, "tax_for");
}

#[test]
fn a_project_in_wsl_is_refused_with_the_command_that_works() {
    let project = Project::new("");
    for root in [r"\\wsl$\Debian\home\me\shop", "//wsl.localhost/Debian/home/me/shop"] {
        let command = r#"`wsl -d Debian graphflow --root "/home/me/shop"`"#;
        project.run(&["--root", root, "index"]).fails(1, command);
    }
}

#[test]
fn claude_desktop_from_a_package_is_set_up_where_it_looks() {
    let project = Project::shop();
    let data = "../home/AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude";
    project.write(format!("{data}/Preferences"), "{}");
    project.text(&["install", "claude-desktop", "--yes"]);
    assert_has(&project.read(&format!("{data}/claude_desktop_config.json")), "graphflow");
}
