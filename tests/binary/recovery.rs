//! Damage, kills, a full disk and many processes at once leave the index right.

use std::fs;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Project, Ran, assert_equals_fresh, assert_has, eventually, list, string};

const STORE: &str = ".graphflow/index.db";

/// The shop, with enough besides for an index of many pages.
fn large_shop() -> Project {
    let project = Project::shop();
    for file in 0..40 {
        let function = |number| {
            format!(
                "def made_{file}_{number}(value):\n    \"{}\"\n    return len(value)\n",
                "words ".repeat(30)
            )
        };
        project.write(format!("bulk/{file}.py"), (0..100).map(function).collect::<String>());
    }
    project
}

fn log_bytes(project: &Project) -> u64 {
    project.root.join(".graphflow/index.db-wal").metadata().unwrap().len()
}

#[test]
fn a_damaged_index_is_rebuilt_and_that_is_said() {
    let project = large_shop();
    let expected = project.text(&["graph", "export"]);
    let mut server = Server::start(project.command(&["mcp"]));
    let damages: [fn(&mut Vec<u8>); 6] = [
        Vec::clear,
        |bytes| bytes.truncate(9_000),
        |bytes| bytes[..100].fill(7),
        |bytes| bytes[4096..].fill(7),
        |bytes| bytes[20 * 4096..21 * 4096].fill(0),
        // The format's number.
        |bytes| bytes[63] ^= 2,
    ];
    for (damage, part) in
        damages.into_iter().flat_map(|damage| [0, 1, 2].map(|part| (damage, part)))
    {
        assert_has(&server.preview("tax_for"), "def tax_for");
        let store = project.layers().get(part).cloned().unwrap_or(project.root.join(STORE));
        let mut bytes = fs::read(&store).unwrap();
        bytes.resize(bytes.len().max(21 * 4096), 1);
        damage(&mut bytes);
        fs::write(&store, bytes).unwrap();
        // There, only the process that has the files open can replace them.
        if cfg!(windows) {
            assert_has(&server.preview("tax_for"), "def tax_for");
            assert!(project.text(&["graph", "export"]) == expected);
            continue;
        }
        let ran = project.run(&["graph", "export"]);
        assert_has(&ran.stderr, "rebuilding it");
        assert!(ran.ok() == expected);
    }
    project.write("late.py", "def after_the_damage(): pass\n");
    server.preview("after_the_damage");
    assert_eq!(project.json(&["index"])["parsedFiles"], 0, "the server writes to the new file");
}

#[test]
fn a_deleted_layer_is_rebuilt_and_one_that_a_killed_writer_left_goes() {
    let project = Project::shop();
    project.text(&["index"]);
    fs::remove_file(&project.layers()[0]).unwrap();
    project.write(".graphflow/index.db-layers/00000000000000aa.db", "half");
    assert_has(&project.text(&["graph", "callers", "tax_for"]), "Cart.total");
    assert_eq!(project.layers().len(), 2);
}

#[cfg(unix)]
#[test]
fn a_log_that_is_damaged_or_lost_under_a_server_is_noticed() {
    for project in [Project::shop(), large_shop()] {
        let mut server = Server::start(project.command(&["mcp"]));
        let log = project.root.join(".graphflow/index.db-wal");
        let damages: [&dyn Fn(); 2] =
            [&|| fs::remove_file(&log).unwrap(), &|| fs::write(&log, [7; 5_000]).unwrap()];
        for (round, damage) in damages.into_iter().enumerate() {
            server.preview("tax_for");
            damage();
            project.write("late.py", format!("def written_{round}(): pass\n"));
            assert_has(&server.preview(&format!("written_{round}")), "## late.py");
            assert_has(&project.text(&["graph", "callers", "tax_for"]), "Cart.total");
        }
    }
}

#[test]
fn a_file_that_never_stops_changing_is_still_quoted() {
    let (project, is_done) = (Project::shop(), AtomicBool::new(false));
    project.text(&["index"]);
    let ran = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut file =
                fs::File::options().append(true).open(project.root.join("shop/tax.py")).unwrap();
            while !is_done.load(Ordering::Relaxed) {
                std::io::Write::write_all(&mut file, b"\n").unwrap();
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        let ran = project.run(&["context", "preview", "tax_for"]);
        is_done.store(true, Ordering::Relaxed);
        ran
    });
    assert_has(&ran.ok(), "def tax_for");
}

#[test]
fn an_index_that_came_with_the_repository_is_not_believed() {
    let project = large_shop();
    project.text(&["index"]);
    fs::remove_file(project.root.join(".graphflow/index.db-seal")).unwrap();
    assert_eq!(project.json(&["index"])["parsedFiles"], 49);
}

#[test]
fn a_file_that_took_the_place_of_a_chosen_store_is_kept() {
    let project = Project::shop();
    project.text(&["index", "--store", "../chosen.db"]);
    project.write("../chosen.db", "my notes");
    project.run(&["index", "--store", "../chosen.db"]).fails(1, "is not a GraphFlow index");
    assert_eq!(project.read("../chosen.db"), "my notes");
}

#[test]
fn processes_that_start_together_on_a_damaged_index_all_answer() {
    let project = Project::shop();
    project.write(".graphflow/index.db", [7; 8192]);
    let start = |args: &[&str]| {
        project.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let all: Vec<_> = (0..8)
        .map(|number| {
            if number % 4 == 3 {
                start(&["index", "--rebuild"])
            } else {
                start(&["search", "tax_for"])
            }
        })
        .collect();
    for child in all {
        let answer = Ran::from(child.wait_with_output().unwrap()).ok();
        assert!(
            answer.contains("shop/tax.py:4-7") || answer.contains("Indexed 9 files"),
            "{answer}"
        );
    }
}

#[test]
fn the_log_stays_small_beside_an_idle_reader() {
    let project = Project::shop();
    let [mut idle, mut busy] = [(); 2].map(|()| Server::start(project.command(&["mcp"])));
    idle.preview("tax_for");
    for round in 0..200 {
        project.write("shop/changing.py", format!("def version_{round}(): pass\n"));
        busy.call("index", json!({})).unwrap();
    }
    idle.preview("tax_for");
    assert!(log_bytes(&project) < 2 << 20, "{}", log_bytes(&project));
}

#[test]
fn what_a_killed_writer_left_in_the_log_goes_at_the_next_question() {
    let project = large_shop();
    project.text(&["index"]);
    // A writer that dies leaves frames that it never committed, and its half of the seal open.
    let mut seal = fs::read(project.root.join(".graphflow/index.db-seal")).unwrap();
    seal[8..].fill(0);
    project.write(".graphflow/index.db-seal", seal);
    project.write(".graphflow/index.db-wal", vec![7; 70 << 20]);
    assert_eq!(project.json(&["index"])["parsedFiles"], 0);
    assert!(log_bytes(&project) < 2 << 20);
}

/// An update renames `run`'s callee or moves its file, so half of one leaves `run` with no edge.
#[test]
fn under_edits_kills_and_rebuilds_no_reader_fails_or_sees_half_an_update() {
    let project = Project::new(include_str!("support/shop.txt"));
    let save = |path: &str, version: u32| {
        let text = format!("def helper_{version}(): pass\ndef run(): helper_{version}()\n");
        project.write("../draft", text);
        // Windows can refuse while a reader has the old file open.
        eventually(|| fs::rename(project.outside("draft"), project.root.join(path)).is_ok());
    };
    save("steady.py", 0);
    let check = |answer: Value| {
        assert_eq!(list(&answer["definitions"]).len(), 1, "{answer}");
        assert_eq!(string(&answer["text"]).matches("#helper_").count(), 1, "{answer}");
    };
    let (is_done, project) = (&AtomicBool::new(false), &project);
    let going = || !is_done.load(Ordering::Relaxed);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(move || {
                let mut server = Server::start(project.command(&["mcp"]));
                let question =
                    json!({ "relation": "callees", "target": "steady.py#run", "format": "json" });
                while going() {
                    check(
                        serde_json::from_str(&server.call("navigate", question.clone()).unwrap())
                            .unwrap(),
                    );
                    std::thread::sleep(Duration::from_millis(20));
                }
            });
        }
        scope.spawn(move || {
            while going() {
                check(project.json(&["graph", "callees", "steady.py#run"]));
            }
        });
        let actor = scope.spawn(move || {
            let mut random = fastrand::Rng::with_seed(5);
            for version in 1..150 {
                let path = format!("part{}/file{}.py", random.u8(..3), random.u8(..4));
                let folder = project.root.join(format!("part{}", random.u8(..3)));
                match random.u8(..8) {
                    0 | 1 => save("steady.py", version),
                    2 => project.write(&path, "from steady import run\ndef user(): run()\n"),
                    3 => {
                        _ = fs::rename(
                            &folder,
                            folder.with_file_name(format!("part{}", random.u8(..3))),
                        )
                    }
                    4 => _ = fs::remove_file(project.root.join(path)),
                    5 => _ = project.text(&["index", "--rebuild"]),
                    _ => {
                        let mut command = project.command(&["index", "--rebuild"]);
                        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
                        std::thread::sleep(Duration::from_millis(random.u64(..120)));
                        child.kill().unwrap();
                        child.wait().unwrap();
                    }
                }
                std::thread::sleep(Duration::from_millis(random.u64(..30)));
            }
        });
        let acted = actor.join();
        is_done.store(true, Ordering::Relaxed);
        acted.unwrap();
    });
    assert_equals_fresh(project, "after the stress");
}

/// `obstacle` runs after the first index. Questions still answer, from the files as they are.
#[track_caller]
fn check_unwritable(setup: &str, obstacle: &str, cause: &str) {
    let project = large_shop();
    let script = format!(
        r#"{setup}; "$0" index > /dev/null; echo 'def late_edit(): pass' >> shop/tax.py; {obstacle}
        "$0" index || echo "index failed"; "$0" context preview late_edit"#
    );
    let ran = Ran::of(&mut project.in_namespace(&script));
    assert_eq!(ran.stderr.matches(cause).count(), 2, "{}", ran.stderr);
    assert_has(&ran.stderr, "a copy in memory");
    assert_has(&ran.ok(), "index failed\n## shop/tax.py#late_edit (8-8)");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_disk_is_named_and_questions_are_still_answered() {
    check_unwritable(
        "mkdir .graphflow; mount -t tmpfs -o size=16m none .graphflow",
        "cat /dev/zero > .graphflow/filler 2> /dev/null || true",
        "the disk that holds the index is full",
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_read_only_checkout_is_named_and_questions_are_still_answered() {
    check_unwritable("true", r#"mount --bind -o ro . "$PWD"; cd "$PWD""#, "Read-only file system");
}
