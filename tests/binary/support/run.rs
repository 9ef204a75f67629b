//! A run, as an agent with a shell sees it.

use std::time::Duration;

use serde_json::Value;

use super::{Project, Ran, list, string};

pub const RENAME: &str = "Rename old_name to new_name";

/// Renames in the files that the prompt says to write.
pub const EDIT: &str = r#"for file in $(sed -n 's/^Write: //p' | tr -d ,); do sed -i.old s/old_name/new_name/ "$file"; rm "$file.old"; done"#;

/// Starts a child that goes on until it is killed.
pub const HANG: &str = "while sleep 0.2; do echo >> ../beats; done & echo $! > ../pid; wait";

pub struct Run<'r> {
    pub project: &'r Project,
    pub id: String,
}

impl Project {
    /// A function that is exported again, documented, tested, and called from `users` files.
    pub fn library(users: usize) -> Project {
        let project = Project::new(
            "
            //- lib/core.py
            def old_name():
                return 1
            //- lib/__init__.py
            from .core import old_name
            //- tests/test_core.py
            import lib
            def test_it(): assert lib.old_name() == 1
            //- README.md
            Call `old_name`.",
        );
        for user in 0..users {
            project.write(
                format!("app/user{user}.py"),
                "from lib import old_name\n\ndef use():\n    return old_name()\n",
            );
        }
        project
    }
}

impl Run<'_> {
    pub fn start<'r>(project: &'r Project, args: &[&str]) -> Run<'r> {
        Run { project, id: string(&project.json(&[&["run"], args].concat())["runId"]) }
    }

    #[track_caller]
    pub fn command(&self, name: &str, args: &[&str]) -> Value {
        self.project.json(&[&["runs", name, &self.id], args].concat())
    }

    pub fn claim(&self) -> Value {
        self.command("claim", &[])
    }

    /// Asserts that the exit code tells whether it was accepted.
    #[track_caller]
    pub fn report(&self, claim: &Value, flags: &str) -> Value {
        let (step, lease) = (string(&claim["step"]["id"]), string(&claim["lease"]));
        let args = ["runs", "report", &self.id, &step, "--lease", &lease, "--json"];
        let ran = self.project.run(&Vec::from_iter(args.into_iter().chain(flags.split(' '))));
        let verdict: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        assert_eq!(ran.code, Some(i32::from(verdict["accepted"] == false)));
        verdict
    }

    /// Does the rename in the step's files.
    pub fn do_step(&self, claim: &Value) {
        for path in list(&claim["step"]["writes"]).iter().map(string) {
            self.project.write(&path, self.project.read(&path).replace("old_name", "new_name"));
        }
    }

    /// The run's state, and each step's.
    pub fn states(&self) -> String {
        let status = self.command("status", &[]);
        let steps: Vec<String> =
            list(&status["steps"]).iter().map(|step| string(&step["state"])).collect();
        format!("{}: {}", string(&status["state"]), steps.join(" "))
    }
}

impl Project {
    /// Runs a workflow that is given as YAML, whatever its outcome.
    pub fn flow(&self, yaml: &str, args: &[&str]) -> Value {
        self.write(
            "flow.yaml",
            super::files(&yaml.replacen('\n', &format!("\n{}//- flow\n", " ".repeat(8)), 1))[0]
                .1
                .clone(),
        );
        self.outcome(&[&["run", "--workflow", "flow.yaml"], args].concat())
    }

    /// Whether the process that is named in `../pid`, and writes to `../beats`, has ended.
    pub fn hang_is_over(&self) -> bool {
        // A shell on Windows has process ids of its own.
        if cfg!(windows) {
            let (beats, pause) =
                (|| std::fs::read(self.outside("beats")).ok(), Duration::from_secs(2));
            let before = beats();
            std::thread::sleep(pause);
            return beats() == before;
        }
        let state =
            Ran::of(self.program("ps").args(["-o", "stat=", "-p", self.read("../pid").trim()]));
        state.stdout.is_empty() || state.stdout.starts_with('Z')
    }

    #[track_caller]
    pub fn outcome(&self, args: &[&str]) -> Value {
        let ran = self.run(&[&["--json"], args].concat());
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr))
    }

    pub fn events(&self, run: &str) -> Vec<Value> {
        self.text(&["runs", "events", run])
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// Each step's id and state.
pub fn steps_of(status: &Value) -> String {
    Vec::from_iter(
        list(&status["steps"])
            .iter()
            .map(|step| format!("{}:{}", string(&step["id"]), string(&step["state"]))),
    )
    .join(" ")
}
