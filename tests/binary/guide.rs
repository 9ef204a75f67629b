//! Runs the guide's commands, and holds its output against theirs. Both are those of Unix.
#![cfg(unix)]

use std::path::Path;

use expect_test::expect_file;

use crate::support::{Project, Ran};

/// The ids that the guide shows, in place of random ones.
const IDS: [(&str, &str); 2] = [("run-", "run-5e1f0c7a2b"), ("lease-", "lease-9d4b27c1e6f0")];

#[test]
fn the_guide_shows_real_output() {
    let (project, repository) =
        (Project::new(""), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    Ran::of(project.program("cp").arg("-R").arg(repository.join("examples/invoices/.")).arg("."))
        .ok();
    project.commit_all();
    let guide = repository.join("docs/guide.md");
    let (mut page, mut is_console, mut ids) = (String::new(), false, Vec::<(String, &str)>::new());
    for line in std::fs::read_to_string(&guide).unwrap().lines() {
        is_console = line == "```console" || (is_console && line != "```");
        let command = line.strip_prefix("$ ").filter(|_| is_console);
        if !is_console || line == "```console" || command.is_some() {
            page += &format!("{line}\n");
        }
        let Some(command) = command else { continue };
        let command =
            ids.iter().fold(command.to_owned(), |text, (real, shown)| text.replace(shown, real));
        let script = format!(r#"graphflow() {{ "$0" "$@"; }}; {command}"#);
        let ran =
            Ran::of(project.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_graphflow")]));
        assert!(ran.code == Some(0) || ran.stdout.starts_with("Refused"), "{line}: {}", ran.stderr);
        for (prefix, shown) in IDS {
            let real = ran.stdout.find(prefix).and_then(|at| ran.stdout.get(at..at + shown.len()));
            ids.extend(real.map(|real| (real.to_owned(), shown)));
        }
        page += &ids.iter().fold(ran.stdout, |text, (real, shown)| text.replace(real, shown));
    }
    expect_file![guide].assert_eq(&page);
}
