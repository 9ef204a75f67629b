//! An index that was kept up equals one that was just built.

use std::fs::{self, File};
use std::process::Stdio;

use crate::support::{Project, Ran, assert_has, assert_lacks, files};

#[track_caller]
fn assert_equals_fresh(project: &Project, when: &str) {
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

fn work(project: &Project) -> (u64, u64) {
    let report = project.json(&["index"]);
    (report["parsedFiles"].as_u64().unwrap(), report["resolvedFiles"].as_u64().unwrap())
}

#[test]
fn an_edit_costs_only_the_files_that_it_can_change() {
    let project = Project::shop();
    assert_eq!(work(&project), (9, 7));
    assert_eq!(work(&project), (0, 0));
    project.write("shop/tax.py", project.read("shop/tax.py"));
    assert_eq!(work(&project), (0, 0));
    project.edit("shop/tax.py", "RATES = ", "# By country.\ndef unused(): pass\nRATES = ");
    assert_eq!(work(&project), (1, 1));
    project.edit("shop/tax.py", "def tax_for", "def levy_for");
    assert_eq!(work(&project), (1, 2));
    assert_equals_fresh(&project, "after a rename");
}

#[test]
fn an_untouched_importer_follows_a_name_that_appears_and_moves() {
    let project = Project::new(
        "//- use.ts\nimport { run } from './lib';\nrun();\n//- lib/index.ts\nexport {};",
    );
    let calls = || project.text(&["graph", "export", "--format", "calls"]);
    assert_eq!(calls(), "");
    project.write("lib/index.ts", "export function run() {}\n");
    assert_has(&calls(), r#""targetPath":"lib/index.ts""#);
    project.write("lib.ts", "\nexport function run() {}\n");
    assert_has(&calls(), r#""targetPath":"lib.ts","targetName":"run","targetStartLine":2"#);
}

#[test]
fn a_question_shows_the_present_body_at_its_present_line() {
    let project = Project::shop();
    project.text(&["index"]);
    project.edit("shop/tax.py", "def tax_for", &format!("{}def tax_for", "OTHER = 1\n".repeat(40)));
    let pack = project.text(&["context", "preview", "tax_for"]);
    assert_has(&pack, "shop/tax.py#tax_for (44-47)\ndef tax_for(amount, country):\n");
    assert_lacks(&pack, "OTHER");
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let project = Project::new("//- a.py\ndef alpha(): pass");
    let modified = fs::metadata(project.root.join("a.py")).unwrap().modified().unwrap();
    for name in ["gamma", "delta", "omega"] {
        project.text(&["index"]);
        project.write("a.py", format!("def {name}(): pass\n"));
        File::options()
            .write(true)
            .open(project.root.join("a.py"))
            .unwrap()
            .set_modified(modified)
            .unwrap();
        assert_eq!(project.best_symbol(name), format!("a.py:1-1 {name}"));
    }
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let project = Project::shop();
    let (expected, store) =
        (project.text(&["graph", "export"]), project.root.join(".graphflow/index.db"));
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(9_000),
        |bytes| bytes[..100].fill(7),
        |bytes| bytes[4096..].fill(7),
    ];
    for damage in damages {
        let mut bytes = fs::read(&store).unwrap();
        damage(&mut bytes);
        fs::write(&store, bytes).unwrap();
        assert_eq!(project.text(&["graph", "export"]), expected);
    }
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

/// In `edits.txt`, a line offers its variants between ` | `.
#[test]
fn random_edits_leave_the_graph_equal_to_a_fresh_one() {
    let templates = files(include_str!("support/edits.txt"));
    for seed in 0..3 {
        let (mut random, project) = (fastrand::Rng::with_seed(seed), Project::new(""));
        let mut chosen: Vec<Vec<&str>> = templates
            .iter()
            .map(|(_, text)| text.lines().map(|line| line.split(" | ").next().unwrap()).collect())
            .collect();
        templates
            .iter()
            .zip(&chosen)
            .for_each(|((path, _), lines)| project.write(path, lines.join("\n")));
        for step in 0..20 {
            project.text(&["index"]);
            for _ in 0..6 {
                let file = random.usize(..templates.len());
                let (path, template) = &templates[file];
                let line = random.usize(..chosen[file].len());
                chosen[file][line] = random
                    .choice(template.lines().nth(line).unwrap().split(" | ").collect::<Vec<_>>())
                    .unwrap();
                match random.u8(..8) {
                    0 => _ = fs::remove_file(project.root.join(path)),
                    _ => project
                        .write(path, "\n".repeat(random.usize(..3)) + &chosen[file].join("\n")),
                }
            }
            assert_equals_fresh(&project, &format!("seed {seed}, step {step}"));
        }
    }
}
