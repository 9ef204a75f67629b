//! A server sees each write at once, and does nothing while there is none.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Project, assert_has, eventually};

fn serve(project: &Project) -> Server {
    let mut server = Server::start(project.command(&["mcp"]));
    server.call("index", json!({})).unwrap();
    server
}

/// What a server holds, and what a new index of the same files does.
#[track_caller]
fn assert_current(project: &Project, server: &mut Server, when: &str) {
    let seen = |mut inspection: Value| {
        ["storePath", "watcher", "history"].iter().for_each(|key| inspection[key] = Value::Null);
        inspection
    };
    let (held, map) = (server.inspect(), server.preview("how is this project laid out?"));
    let fresh = project.outside("fresh.db");
    let on_fresh = |args: &[&'static str]| [&["--store", fresh.to_str().unwrap()], args].concat();
    project.text(&on_fresh(&["index", "--rebuild"]));
    assert_eq!(
        seen(held),
        seen(project.json(&on_fresh(&["graph", "inspect", "--limit", "5"]))),
        "{when}"
    );
    assert_eq!(map.trim_end(), project.text(&on_fresh(&["context", "map"])).trim_end(), "{when}");
}

#[test]
fn a_question_asked_the_instant_after_a_write_sees_it() {
    let project = Project::shop();
    let mut server = serve(&project);
    for round in 0..60 {
        let name = format!("made_in_round_{round}");
        let path = match round % 3 {
            0 => "shop/again.py".to_owned(),
            1 => format!("new{round}/deep/er/file.py"),
            _ => format!("new{}/deep/er/other.py", round - 1),
        };
        project.write(&path, format!("def {name}(): pass\n"));
        assert_has(&server.preview(&name), &format!("## {path}#{name} (1-1)"));
    }
}

#[test]
fn every_kind_of_change_reaches_a_running_server() {
    let project = Project::shop();
    project.commit_all();
    let at = |path: &str| project.root.join(path);
    let rename = |from: &str, to: &str| fs::rename(at(from), at(to)).unwrap();
    let git = |line: &str| _ = project.git(&line.split(' ').collect::<Vec<_>>());
    let define = |path: &str, name: &str| project.write(path, format!("def {name}(): pass\n"));
    let changes: &[(&str, &dyn Fn())] = &[
        ("an untracked file", &|| define("shop/extra.py", "extra")),
        ("a save by renaming", &|| {
            define("shop/.tax.tmp", "levy_for");
            rename("shop/.tax.tmp", "shop/tax.py");
        }),
        ("a commit on a branch", &|| {
            ["switch -qc other", "add -A", "commit -qm x"].into_iter().for_each(git)
        }),
        ("a switch to a clean tree", &|| git("switch -q main")),
        ("a merge", &|| git("merge -q other")),
        ("a revert", &|| git("revert --no-edit HEAD")),
        ("a deleted file", &|| fs::remove_file(at("shop/cart.py")).unwrap()),
        ("a restored file", &|| git("restore shop/cart.py")),
        ("a renamed folder", &|| rename("shop", "store")),
        ("a write in a renamed folder", &|| define("store/security/more.py", "more")),
        ("a folder in another's place", &|| {
            rename("store/security", "store/old");
            define("store/security/new.py", "newer");
        }),
        ("a write in each of those", &|| {
            define("store/security/new.py", "newest");
            define("store/old/more.py", "older");
        }),
        ("a file in a folder's place", &|| {
            fs::remove_dir_all(at("store/old")).unwrap();
            project.write("store/old", "text");
        }),
        ("an ignore file", &|| project.write("store/.gitignore", "security/\n*.gen.py\n")),
        ("an ignored file", &|| define("store/a.gen.py", "generated")),
        ("an ignored file that git tracks", &|| git("add --force store/a.gen.py")),
        ("a rule outside the tree", &|| project.write(".git/info/exclude", "store/cart.py\n")),
        ("a folder that becomes an environment", &|| project.write("store/pyvenv.cfg", "")),
        ("and stops being one", &|| fs::remove_file(at("store/pyvenv.cfg")).unwrap()),
        ("a file that grows too large", &|| {
            project.write("store/tax.py", "x = 1\n".repeat(200_000))
        }),
        ("and shrinks", &|| define("store/tax.py", "tax_for")),
        ("a config", &|| {
            project.write("graphflow.config.json", r#"{"graphPolicy": {"exclude": ["tests/"]}}"#)
        }),
        ("a deleted index, where the system lets that happen", &|| {
            assert!(fs::remove_dir_all(at(".graphflow")).is_ok() || cfg!(windows))
        }),
        ("a write after that", &|| define("store/last.py", "last")),
        ("more files than are followed one by one", &|| {
            (0..4_200).for_each(|number| project.write(format!("store/{number}.png"), ""));
            define("store/last.py", "very_last");
        }),
    ];
    let mut server = serve(&project);
    for (what, change) in changes {
        change();
        assert_current(&project, &mut server, what);
    }
}

#[test]
fn a_save_is_indexed_unasked_unless_the_config_says_not() {
    let project = Project::shop();
    project
        .write(project.outside("stale.json"), r#"{"graphPolicy": {"autoIndexOnPreview": false}}"#);
    let stale = project.outside("stale.json");
    let as_it_is =
        |query: &str| project.text(&["--config", stale.to_str().unwrap(), "search", query]);
    let mut server = serve(&project);
    project.write("a.py", "def saved_first(): pass\n");
    eventually(|| as_it_is("saved_first").contains("a.py"));

    project.write("graphflow.config.json", r#"{"graphPolicy": {"autoIndexOnSave": false}}"#);
    assert_eq!(server.inspect()["watcher"]["state"], "off");
    drop(server);
    let mut server = serve(&project);
    // The pass that a server starts with may come late enough to catch one.
    let is_left = |name: &&str| {
        project.write("b.py", format!("def {name}(): pass\n"));
        !as_it_is(name).contains("b.py")
    };
    let name = ["aardvark", "zebra"].into_iter().find(is_left).unwrap();
    assert_has(&server.preview(name), &format!("## b.py#{name}"));
}

#[test]
fn without_an_update_first_no_old_line_is_quoted() {
    let project = Project::shop();
    project.write("graphflow.config.json", r#"{"graphPolicy": {"autoIndexOnPreview": false}}"#);
    assert_has(&project.text(&["context", "preview", "tax_for"]), "tax_for (4-7)");
    project.edit("shop/tax.py", "RATES = ", "\n\nRATES = ");
    assert_has(&project.text(&["context", "preview", "tax_for"]), "tax_for (6-9)");
}

#[test]
fn index_watch_makes_one_update_of_a_burst() {
    let project = Project::shop();
    let mut child =
        project.command(&["index", "--watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut reports = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let first = reports.next().unwrap();
    (0..20).for_each(|number| project.write("shop/tax.py", format!("RATE = {number}\n")));
    let second = reports.next().unwrap();
    fs::remove_file(project.root.join("shop/cart.py")).unwrap();
    let third = reports.next().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let work = |report: Value| (report["parsedFiles"].clone(), report["removedFiles"].clone());
    assert_eq!(
        [first, second, third].map(work),
        [(9, 0), (1, 0), (0, 1)].map(|(a, b)| (json!(a), json!(b)))
    );
}

/// Windows renames no folder that a process works in.
#[cfg(unix)]
#[test]
fn a_root_that_is_gone_is_not_made_again() {
    let project = Project::shop();
    let mut server = serve(&project);
    fs::rename(&project.root, project.outside("moved")).unwrap();
    assert_has(
        &server.call("preview_context", json!({ "query": "tax_for" })).unwrap_err(),
        "cannot list",
    );
    assert!(!project.root.exists());
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;

    fn process_file(server: &Server, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", server.child.id())).unwrap_or_default()
    }

    #[test]
    fn ignored_folders_get_no_watch() {
        let project = Project::new("//- .gitignore\nbuild/\n//- src/a.py\nx = 1");
        (0..5_000).for_each(|number| {
            fs::create_dir_all(project.root.join(format!("build/{number}"))).unwrap()
        });
        let mut server = serve(&project);
        assert_eq!(server.inspect()["watcher"], json!({ "state": "on", "folders": 2 }));
        let descriptors = (0..64).map(|number| process_file(&server, &format!("fdinfo/{number}")));
        let watches: usize = descriptors.map(|info| info.matches("inotify wd:").count()).sum();
        assert_eq!(watches, 3, "the root, `src` and the folder of markers");
    }

    #[test]
    fn an_idle_server_neither_reads_nor_writes() {
        let project = Project::shop();
        let mut server = serve(&project);
        project.write("uncommitted.py", "def pending(): pass\n");
        server.preview("pending");
        let mut neighbour = Server::start(project.command(&["mcp", "--store", "own.db"]));
        let mut other = Server::start(project.command(&["mcp", "--store", "other.db"]));
        neighbour.preview("pending");
        other.preview("pending");
        // Each read of the disk or the index is counted here, so any loop of work would show.
        eventually(|| {
            let before = process_file(&server, "io");
            std::thread::sleep(std::time::Duration::from_millis(1_500));
            before.contains("syscr") && process_file(&server, "io") == before
        });
    }

    #[test]
    #[ignore = "needs user namespaces"]
    fn at_the_limit_of_watches_it_says_so_once_and_stays_fresh() {
        let (project, limit) = (Project::shop(), "echo 3 > /proc/sys/user/max_inotify_watches");
        let mut server =
            Server::start(project.in_namespace(&format!(r#"{limit}; "$0" mcp 2> ../log"#)));
        for name in ["one_name", "another_name"] {
            project.write("shop/security/new.py", format!("def {name}(): pass\n"));
            assert_has(&server.preview(name), &format!("#{name}"));
        }
        assert_has(
            &server.call("inspect_graph", json!({})).unwrap(),
            "Not watching (the system's limit",
        );
        assert_eq!(project.read("../log").matches("fs.inotify.max_user_watches").count(), 1);
    }
}
