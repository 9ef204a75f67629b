//! The embedded engine's tests of runs, again with Temporal as the engine.
#![expect(clippy::duplicate_mod, reason = "one suite for both engines")]

#[path = "../completion.rs"]
mod completion;
#[path = "../executors.rs"]
mod executors;
#[path = "../runs.rs"]
mod runs;
#[path = "../workflows.rs"]
mod workflows;

#[test]
fn these_tests_run_on_temporal() {
    let project = crate::support::Project::shop();
    let run = crate::support::run::Run::start(&project, &["Fix tax_for"]);
    assert!(run.id.starts_with("temporal-"), "{}", run.id);
}
