//! Workers with a clone each, whose edits meet through git.

use std::process::Stdio;

use serde_json::{Value, json};

use super::Cluster;
use crate::support::run::{EDIT, RENAME};
use crate::support::temporal::Program;
use crate::support::{Project, Ran, assert_has, assert_lacks, eventually, list, string};

impl Cluster {
    fn with_remote(self) -> Cluster {
        self.project.commit_all();
        self.project.git(&["clone", "--quiet", "--bare", ".", "../origin.git"]);
        self.project.git(&[
            "remote",
            "add",
            "origin",
            self.project.outside("origin.git").to_str().unwrap(),
        ]);
        self
    }

    fn clone_worker(&self, name: &str) -> Program {
        let folder = self.project.outside(name);
        if !folder.exists() {
            self.project.git(&["clone", "--quiet", "../origin.git", folder.to_str().unwrap()]);
        }
        let mut command = self.graphflow(&["worker", "--clone"]);
        command.current_dir(folder);
        Program::start(command)
    }

    /// The arguments of a run through `origin`.
    fn through_git<'a>(&self, args: &[&'a str]) -> Vec<&'a str> {
        [&["run", "--engine", "temporal", "--remote", "origin"], args].concat()
    }

    fn lines_of(&self, name: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.project.outside(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }
}

#[test]
fn three_workers_rename_in_200_files_while_they_and_the_server_are_killed() {
    let cluster = Cluster::alone(Project::library(200)).with_remote();
    let project = &cluster.project;
    let test = "cat lib/*.py app/* | grep -o '[a-z]*_name' | sort -u | xargs >> ../tested";
    project.configure(json!({ "runPolicy": { "testCommand": ["sh", "-c", test] } }));
    // An agent that has edited its files hangs while there is a file of that name for its clone.
    let hold = r#"me=$(basename "$PWD"); echo $me >> ../edits; while [ -e ../hold-$me ]; do touch ../held-$me; sleep 0.1; done"#;
    project.write("../agent.sh", format!("{EDIT}\n{hold}"));
    let mut server = cluster.server();
    let mut workers = Vec::from_iter(["a", "b", "c"].map(|name| Some(cluster.clone_worker(name))));
    let args = cluster.through_git(&[RENAME, "--verify", "--executor", "sh ../agent.sh"]);
    let client =
        cluster.graphflow(&args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();

    for (at, name, edits) in [(0, "a", 3), (1, "b", 9)] {
        eventually(|| cluster.lines_of("edits").len() >= edits);
        project.write(format!("../hold-{name}"), "");
        eventually(|| project.outside(&format!("held-{name}")).exists());
        workers[at] = None;
        std::fs::remove_file(project.outside(&format!("hold-{name}"))).unwrap();
        if name == "b" {
            drop(server);
            server = cluster.server();
        }
        workers[at] = Some(cluster.clone_worker(name));
    }

    let run: Value = serde_json::from_slice(&client.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        (&run["state"], &run["doneSteps"]),
        (&json!("completed"), &run["totalSteps"]),
        "{run}"
    );
    assert!(list(&run["steps"]).iter().all(|step| step["failedAttempts"] == 0), "{run}");
    for name in ["a", "b", "c"] {
        assert!(cluster.lines_of("edits").contains(&name.to_owned()), "{name} did nothing");
    }
    // The edits are here as an embedded run would leave them, and on the branch.
    let branch = format!("graphflow/{}", string(&run["runId"]));
    assert_eq!(project.git(&["status", "--porcelain"]).matches(" M ").count(), 204);
    assert_eq!(project.git(&["diff", &format!("origin/{branch}")]), "");
    assert_eq!(project.json(&["grep", "old_name"])["total"], 0);
    let tested = cluster.lines_of("tested");
    assert_eq!(
        tested.iter().filter(|names| *names != "old_name").collect::<Vec<_>>(),
        ["new_name"]
    );
    let episode = project.json(&["learn", "episodes"]).to_string();
    assert_has(&episode, "app/user199.py");
}

#[test]
fn a_second_clone_checks_a_step_against_the_files_before_the_first_try() {
    let cluster = Cluster::new(Project::shop()).with_remote();
    let project = &cluster.project;
    let first = cluster.clone_worker("a");
    project.write("../once.sh", "grep -q broken shop/tax.py || echo 'def broken(:' >> shop/tax.py");
    let args = cluster.through_git(&["Fix `tax_for`", "--executor", "sh ../once.sh"]);
    let failed = Ran::of(&mut cluster.graphflow(&args));
    let id = &string(&serde_json::from_str::<Value>(&failed.stdout).unwrap()["runId"]);
    assert_has(&project.read("shop/tax.py"), "def broken(:");

    drop(first);
    let _second = cluster.clone_worker("b");
    cluster.json(&["runs", "retry", id, "1"]);
    let again = Ran::of(&mut cluster.graphflow(&["runs", "resume", id]));
    assert_eq!(again.code, Some(1));
    assert_has(&again.stdout, "a new syntax error");
}

#[test]
fn the_checkout_that_started_a_run_gives_only_its_steps_edits() {
    let cluster = Cluster::new(Project::shop()).with_remote();
    let (project, _worker) = (&cluster.project, cluster.clone_worker("a"));
    project.write(
        "../w.yaml",
        "
nodes:
- {id: before, kind: tool, shell: 'echo made > made.txt'}
- {id: fix, prompt: Fix tax_for, writes: [shop/tax.py], dependsOn: [before]}
- {id: after, kind: tool, shell: 'tail -1 shop/tax.py; ls', dependsOn: [fix]}
",
    );
    let id = &string(&cluster.json(&cluster.through_git(&["--workflow", "../w.yaml"]))["runId"]);
    assert_eq!(project.read("made.txt"), "made\n");
    let lease = &string(&cluster.json(&["runs", "claim", id])["lease"]);
    project.write("private.txt", "mine");
    project.write("shop/tax.py", project.read("shop/tax.py") + "# fixed\n");
    let verdict = cluster.json(&["runs", "report", id, "fix", "--lease", lease, "--ok"]);
    assert_has(&verdict["warnings"].to_string(), "private.txt is not in `writes`");
    let output = string(&cluster.json(&["runs", "status", id])["output"]);
    assert!(output.starts_with("# fixed\n") && output.contains("made.txt"), "{output}");
    assert_lacks(&output, "private.txt");
    assert_eq!(
        project.git(&["diff", "--cached"]) + &project.git(&["branch", "--show-current"]),
        "main\n"
    );
    cluster.json(&["runs", "delete", id]);
    assert_eq!(project.git(&["for-each-ref", "refs/worktree"]), "");
}

#[test]
fn edits_that_conflict_fail_their_node_and_are_made_again() {
    let cluster = Cluster::new(Project::new("//- list.txt\nfirst")).with_remote();
    let _workers = ["a", "b"].map(|name| cluster.clone_worker(name));
    let node = |id: &str| {
        let shell = format!(
            "touch ../{id}; until [ -e ../x -a -e ../y ]; do sleep 0.05; done; echo {id} >> list.txt"
        );
        json!({ "id": id, "kind": "tool", "shell": shell, "retry": { "count": 1 } })
    };
    cluster.project.write("../w.json", json!({ "nodes": [node("x"), node("y")] }).to_string());
    let run = cluster.json(&cluster.through_git(&["--workflow", "../w.json"]));
    assert_has(&run["steps"].to_string(), "conflict with another step's in list.txt");
    assert!(["first\nx\ny\n", "first\ny\nx\n"].contains(&&*cluster.project.read("list.txt")));
}

#[test]
fn nobody_loses_work_to_a_clone_or_strands_it_there() {
    let cluster = Cluster::new(Project::shop()).with_remote();
    let project = &cluster.project;
    let refuses =
        |args: &[&str], code, cause| Ran::of(&mut cluster.graphflow(args)).fails(code, cause);
    let task = ["Fix `tax_for`", "--executor", "true"];
    refuses(&[&["run", "--remote", "origin"], &task[..]].concat(), 2, "needs --engine temporal");
    refuses(
        &[&["run", "--engine", "temporal", "--remote", "../origin.git"], &task[..]].concat(),
        2,
        "no git remote",
    );
    project.write("notes.txt", "mine");
    refuses(&cluster.through_git(&task), 1, "commit or stash");
    refuses(&["worker", "--clone"], 1, "not committed");
    assert_eq!(project.read("notes.txt"), "mine");

    let _worker = cluster.clone_worker("a");
    let stuck = cluster.json(&[&["run", "--engine", "temporal"], &task[..]].concat());
    assert_eq!(stuck["state"], "paused");
    assert_has(&stuck["warnings"].to_string(), "needs `--remote`");
    refuses(&["--root", "../a", "worker", "--clone"], 1, "has a worker already");
}

#[test]
fn a_reset_keeps_what_it_discards_and_an_ignored_file_is_never_replaced_or_left_behind() {
    let cluster = Cluster::new(Project::new("//- .gitignore\n*.log")).with_remote();
    let (project, _worker) = (&cluster.project, cluster.clone_worker("a"));
    let flow = |nodes: Value| {
        project.write("../w.json", json!({ "nodes": nodes }).to_string());
        Ran::of(&mut cluster.graphflow(&cluster.through_git(&["--workflow", "../w.json"])))
    };
    let write =
        json!({ "id": "log", "prompt": "Log", "writes": ["out.log"], "executor": "touch out.log" });
    assert_has(&flow(json!([write])).stdout, "out.log is ignored");

    project.write("../a/draft.txt", "typed in the clone");
    project.write(".git/info/exclude", "notes.md");
    project.write("notes.md", "mine");
    flow(json!([{ "id": "note", "kind": "tool", "shell": "echo theirs > notes.md" }]))
        .stops_with("where an ignored file is");
    assert_eq!(project.read("notes.md"), "mine");
    let saved = project.git(&["-C", "../a", "show", "refs/worktree/graphflow/discarded:draft.txt"]);
    assert_eq!(saved, "typed in the clone");

    let id = &string(&cluster.json(&["runs", "list"])["runs"][0]["runId"]);
    let status = || Ran::of(&mut cluster.graphflow(&["runs", "status", id])).stderr;
    assert_has(&status(), "may lack the run's edits");
    std::fs::remove_file(project.root.join("notes.md")).unwrap();
    cluster.json(&["runs", "resume", id]);
    assert_eq!((project.read("notes.md").as_str(), status().as_str()), ("theirs\n", ""));
}

#[test]
fn a_wait_for_the_clone_is_no_time_out_and_a_stash_undoes_no_step() {
    let cluster = Cluster::new(Project::new("//- list.txt\nfirst")).with_remote();
    let (project, _worker) = (&cluster.project, cluster.clone_worker("a"));
    project.write(
        "../w.yaml",
        "
nodes:
- {id: slow, kind: tool, shell: 'sleep 4; echo second >> list.txt', priority: 1}
- {id: quick, kind: tool, command: ['true'], timeout: 3s}
- {id: more, prompt: Add a line, writes: [list.txt], dependsOn: [slow, quick]}
",
    );
    let run = cluster.json(&cluster.through_git(&["--workflow", "../w.yaml"]));
    let id = &string(&run["runId"]);
    project.git(&["stash", "--quiet"]);
    Ran::of(&mut cluster.graphflow(&["runs", "claim", id])).fails(1, "gone from list.txt");
    project.git(&["stash", "pop", "--quiet"]);
    assert_eq!(cluster.json(&["runs", "claim", id])["step"]["id"], "more");
}
