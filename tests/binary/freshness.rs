//! An index that was kept up equals one that was just built.

use std::fs::{self, File};

use crate::support::{Project, assert_equals_fresh, assert_has, assert_lacks, files};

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

#[cfg(unix)]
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
fn a_branch_that_comes_back_is_not_parsed_again() {
    let project = Project::shop();
    project.commit_all();
    let reused = || {
        let report = project.json(&["index"]);
        (report["parsedFiles"].as_u64().unwrap(), report["reusedFiles"].as_u64().unwrap())
    };
    assert_eq!(reused(), (9, 0));
    project.git(&["switch", "--quiet", "--create", "other"]);
    project.git(&["rm", "--quiet", "README.md"]);
    project.edit("shop/tax.py", "tax_for", "run");
    project.commit_all();
    assert_eq!(reused(), (1, 0));
    for (branch, files) in [("main", 2), ("other", 1), ("main", 2)] {
        project.git(&["switch", "--quiet", branch]);
        assert_eq!(reused(), (files, files));
        assert_equals_fresh(&project, branch);
    }
    assert_has(&project.text(&["graph", "references", "Cart.total"]), "README.md");
}

#[test]
fn a_new_worktree_starts_from_the_index_of_another() {
    let mut project = Project::shop();
    project.commit_all();
    project.write("untracked.py", "def only_here(): pass\n");
    project.text(&["index"]);
    project.git(&["worktree", "add", "--quiet", "../second"]);
    project.write("../copy/.git", project.read("../second/.git"));
    project.write("../copy/shop/tax.py", project.read("shop/tax.py"));
    assert_eq!(project.json(&["index", "../copy"])["parsedFiles"], 1, "git does not list the copy");

    project.root = project.outside("second");
    project.edit("shop/tax.py", "RATES", "LEVIES");
    assert_eq!(work(&project).0, 1);
    assert_equals_fresh(&project, "in the new worktree");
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
