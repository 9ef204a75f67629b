//! A value in a command stays one argument that nothing runs.

use serde_json::json;

use crate::support::{Project, assert_has};

#[test]
fn no_value_is_run_or_taken_for_an_option() {
    let project = Project::shop();
    project.commit_all();
    for (command, value) in [
        (json!(["flock", "lock", "-c", "echo {{ v }}"]), "$(touch made)"),
        (json!(["flock", "lock", "-c", "{{ v }}"]), "touch made"),
        (json!(["awk", "BEGIN { print \"{{ v }}\" }"]), "\"; system(\"touch made\"); \""),
        (json!(["git", "diff", "{{ v }}"]), "--output=made"),
    ] {
        let nodes = json!([{ "id": "a", "kind": "tool", "command": command }]);
        project.write("flow.json", json!({ "state": { "v": {} }, "nodes": nodes }).to_string());
        let input = json!({ "v": value }).to_string();
        let ran = project.run(&["run", "--workflow", "flow.json", "--input", &input]);
        assert!(ran.code != Some(0) && !project.root.join("made").exists(), "{command}");
        assert_has(&(ran.stdout + &ran.stderr), r#"shell: 'PROGRAM -- "$1"'"#);
    }
}

#[test]
fn an_executor_that_would_run_its_prompt_is_refused() {
    let project = Project::shop();
    project
        .run(&["run", "Fix `touch made` in tax_for", "--executor", "sh -c {prompt}"])
        .fails(2, "{promptFile}");
    assert!(!project.root.join("made").exists());
}
