pub mod endpoint;
#[cfg(feature = "chat-models")]
pub mod provider;
pub mod run;
pub mod server;
#[cfg(feature = "temporal")]
pub mod temporal;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// A scratch project beside a scratch home, so that no test sees the user's config.
pub struct Project {
    #[cfg(feature = "temporal")]
    engine: Option<temporal::Engine>,
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
}

/// Splits a fixture into files at `//- path` lines, and takes off its indentation.
pub fn files(fixture: &str) -> Vec<(String, String)> {
    let indent = fixture.lines().find_map(|line| line.find("//- ")).unwrap_or(0);
    let mut files: Vec<(String, String)> = Vec::new();
    for line in fixture.trim_end().lines().map(|line| line.get(indent..).unwrap_or_default()) {
        match (line.strip_prefix("//- "), files.last_mut()) {
            (Some(path), _) => files.push((path.to_owned(), String::new())),
            (None, Some((_, text))) => *text += &format!("{line}\n"),
            (None, None) => {}
        }
    }
    files
}

impl Project {
    pub fn new(fixture: &str) -> Project {
        let scratch = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let project = Project {
            #[cfg(feature = "temporal")]
            engine: temporal::Engine::of_this_test(),
            root: base.join("my project"),
            home: base.join("home"),
            _scratch: scratch,
        };
        std::fs::create_dir(&project.root).unwrap();
        std::fs::create_dir(&project.home).unwrap();
        files(fixture).iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn shop() -> Project {
        Project::new(include_str!("shop.txt"))
    }

    /// Writes the user's own config.
    pub fn configure(&self, config: Value) -> &Project {
        self.write(self.home.join(".graphflow.config.json"), config.to_string());
        self
    }

    /// A path beside the root.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.with_file_name(name)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Every folder and file of the project and the home.
    pub fn contents(&self) -> std::collections::BTreeMap<PathBuf, String> {
        let (mut all, mut folders) =
            (std::collections::BTreeMap::new(), vec![self.root.clone(), self.home.clone()]);
        while let Some(folder) = folders.pop() {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                folders.extend(path.is_dir().then(|| path.clone()));
                all.insert(
                    path.clone(),
                    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned(),
                );
            }
        }
        all
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.write(path, text.replace(old, new));
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.env_clear().env("HOME", &self.home).env("PATH", std::env::var_os("PATH").unwrap());
        if cfg!(windows) {
            let kept =
                ["SYSTEMROOT", "TEMP", "PATHEXT", "COMSPEC", "WINEPATH", "WINEPREFIX", "WINEDEBUG"];
            command.envs(kept.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
            // Git for Windows would change line ends.
            command.env("USERPROFILE", &self.home).env("GIT_CONFIG_NOSYSTEM", "1");
        }
        command.current_dir(&self.root);
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_graphflow"));
        command.args(args);
        #[cfg(feature = "temporal")]
        self.engine.iter().for_each(|engine| engine.direct(self, &mut command));
        command
    }

    /// Runs a shell script, in which `$0` is the binary, with limits and mounts of its own.
    pub fn in_namespace(&self, script: &str) -> Command {
        let mut command = self.program("unshare");
        command.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-ec",
            script,
            env!("CARGO_BIN_EXE_graphflow"),
        ]);
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "protocol.file.allow=always",
        ];
        Ran::of(self.program("git").args(identity).args(args)).ok()
    }

    pub fn commit_all(&self) {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message=files"]);
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn run_with_stdin(&self, args: &[&str], input: &[u8]) -> Ran {
        let mut command = self.command(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }

    pub fn text(&self, args: &[&str]) -> String {
        self.run(args).ok()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[args, &["--json"]].concat())).unwrap()
    }

    pub fn indexed_paths(&self, args: &[&str]) -> Vec<String> {
        let graph = self.json(&[args, &["graph", "export"]].concat());
        let files = list(&graph["nodes"]).iter().filter(|node| node["kind"] == "file");
        files.map(|node| string(&node["path"])).collect()
    }

    /// Each skip as `path: reason`, in path order.
    pub fn skips(&self) -> Vec<String> {
        let inspection = self.json(&["graph", "inspect"]);
        let groups = list(&inspection["skipped"]).iter();
        let mut skips: Vec<String> = groups
            .flat_map(|group| {
                list(&group["paths"])
                    .iter()
                    .map(|path| format!("{}: {}", string(path), string(&group["reason"])))
            })
            .collect();
        skips.sort();
        skips
    }

    /// The best symbol for `query`, as `path:start-end name`.
    pub fn best_symbol(&self, query: &str) -> String {
        let best = &self.json(&["search", query])["symbols"][0];
        format!(
            "{}:{}-{} {}",
            string(&best["path"]),
            best["startLine"],
            best["endLine"],
            string(&best["name"])
        )
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        // Snapshots have Python as Unix names it.
        let stdout = if cfg!(windows) { stdout.replace("python -m", "python3 -m") } else { stdout };
        Ran { code: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Asserts a failure that may come after part of an answer.
    #[track_caller]
    pub fn stops_with(self, cause: &str) {
        assert_eq!(self.code, Some(1), "{}", self.stderr);
        assert_has(&self.stderr, cause);
    }

    /// Asserts a failure that is one line on stderr and nothing on stdout.
    #[track_caller]
    pub fn fails(self, code: i32, cause: &str) {
        assert_eq!(
            (self.code, self.stdout.as_str(), self.stderr.lines().count()),
            (Some(code), "", 1),
            "{}",
            self.stderr
        );
        assert_has(&self.stderr, cause);
    }
}

#[track_caller]
/// Applies each task to the project as it is, and compares the changed lines and the leftovers.
pub fn check_apply(fixture: &str, tasks: &[&str], expected: expect_test::Expect) {
    let (project, mut text) = (Project::new(fixture), String::new());
    for task in tasks {
        let answer: Value =
            serde_json::from_str(&project.run(&["apply", task, "--dry-run", "--json"]).stdout)
                .unwrap();
        text += &format!("# {task}\n");
        let diff = string(&answer["diff"]);
        let changed =
            diff.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
        text.extend(changed.map(|line| format!("{}\n", line.replace("+++ b/", "@ ").trim_end())));
        text.extend(
            list(&answer["questions"]).iter().map(|one| format!("{}\n", string(&one["question"]))),
        );
        let leftover = |one: &Value| {
            format!(
                "? {}:{} {}, {}\n",
                string(&one["path"]),
                one["line"],
                string(&one["rank"]),
                string(&one["reason"])
            )
        };
        text.extend(list(&answer["leftovers"]).iter().map(leftover));
    }
    expected.assert_eq(&text);
}

pub fn assert_equals_fresh(project: &Project, when: &str) {
    let fresh = project.outside("fresh.db");
    let on_fresh = ["--store", fresh.to_str().unwrap()];
    project.text(&[&on_fresh[..], &["index", "--rebuild"]].concat());
    for question in [
        &["graph", "export"][..],
        &["search", "run the base helper", "--explain", "--json"],
        &["graph", "callers", "run"],
    ] {
        assert_eq!(project.text(question), project.text(&[&on_fresh, question].concat()), "{when}");
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} in:\n{text}");
}

#[cfg(unix)]
pub use std::os::unix::fs::symlink;

#[cfg(windows)]
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> std::io::Result<()> {
    match link.as_ref().with_file_name(target.as_ref()).is_dir() {
        true => std::os::windows::fs::symlink_dir(target, link),
        false => std::os::windows::fs::symlink_file(target, link),
    }
}

/// Waits for background work.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed() < server::HANG, "it never came to hold");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

/// Checks every asserted call of a fixture. A line lists its targets after `@@`, as `path#name`,
/// or as `name` within its own file. A line with no `@@` must have none.
#[track_caller]
pub fn check_calls(fixture: &str) -> Project {
    let (project, mut expected) = (Project::new(""), Vec::new());
    for (path, text) in files(fixture) {
        let mut source = String::new();
        for (line, text) in (1..).zip(text.lines()) {
            let (code, targets) = text.split_once("@@").unwrap_or((text, ""));
            source += &format!("{}\n", code.trim_end());
            expected
                .extend(targets.split_whitespace().map(|target| format!("{path}:{line} {target}")));
        }
        project.write(&path, source);
    }
    let calls = project.text(&["graph", "export", "--format", "calls"]);
    let calls = calls.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let found = calls.map(|call| {
        let file = if call["targetPath"] == call["path"] {
            String::new()
        } else {
            format!("{}#", string(&call["targetPath"]))
        };
        format!("{}:{} {file}{}", string(&call["path"]), call["line"], string(&call["targetName"]))
    });
    let found: Vec<String> = found.collect();
    let missed: Vec<_> = expected.iter().filter(|call| !found.contains(call)).collect();
    let invented: Vec<_> = found.iter().filter(|call| !expected.contains(call)).collect();
    assert!(
        missed.is_empty() && invented.is_empty(),
        "missed: {missed:#?}\ninvented: {invented:#?}"
    );
    project
}

impl Project {
    /// The files of the index's layers.
    pub fn layers(&self) -> Vec<std::path::PathBuf> {
        let entries = self.root.join(".graphflow/index.db-layers").read_dir().unwrap();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
        paths.sort();
        paths
    }
}
