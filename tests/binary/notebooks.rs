//! Jupyter notebooks.

use serde_json::{Value, json};

use crate::support::{Project, assert_has, assert_lacks};

fn notebook() -> Value {
    json!({"cells": [
        {"cell_type": "markdown", "source": ["# Churn\n", "How we model it"]},
        {"cell_type": "code", "source": ["%timeit train(1) \\\n", "  --now\n", "from model import fit\n", "password = \"opensesame7\"\n", "secret = b\"opensesame7==\""], "outputs": []},
        {"cell_type": "code", "source": ["def train(rows, kind=\"svm\"):\n", "    \"\"\"Fits it.\"\"\"\n", "    return fit(f\"{rows}é\")"],
         "outputs": [{"text": ["zebra token=hunter2x9hunter2x9"]}]},
        {"cell_type": "code", "source": "train([])\ntrain([1])", "outputs": []},
        {"cell_type": "code", "source": ["%%bash\n", "train()"], "outputs": []},
    ], "metadata": {}})
}

fn project(text: String) -> Project {
    let project = Project::new("//- model.py\ndef fit(rows): pass");
    project.write("churn.ipynb", text);
    project
}

#[test]
fn cells_are_symbols_with_calls_however_the_file_is_laid_out() {
    for text in [
        format!("{:#}", notebook()),
        format!("{:#}", notebook()).replace('\n', "\r\n"),
        notebook().to_string(),
    ] {
        let project = project(text);
        assert_has(&project.text(&["graph", "callers", "fit"]), "train");
        assert_has(&project.text(&["graph", "outline", "churn.ipynb"]), "\"svm\"");
        assert_lacks(&project.text(&["graph", "inspect"]), "syntax error");
        let quoted =
            project.text(&["grep", "password|token"]) + &project.text(&["graph", "export"]);
        assert_lacks(&quoted, "opensesame7");
        assert_lacks(&quoted, "hunter2x9");
    }
    let project = project(format!("{:#}", notebook()));
    let callers = project.text(&["graph", "callers", "train"]);
    let (proven, possible) = callers.split_once("### Possible").unwrap();
    assert_has(proven, "cell 4");
    assert_lacks(proven, "cell 5");
    assert_has(possible, "%timeit train(1)");
    assert_lacks(&project.text(&["search", "zebra"]), "churn.ipynb");
}

#[test]
fn an_edit_leaves_a_notebook_valid_or_is_refused() {
    let project = project(format!("{:#}", notebook()));
    project.text(&["apply", "rename fit to learn"]);
    assert_eq!(project.read("churn.ipynb"), format!("{:#}", notebook()).replace(" fit", " learn"));
    for task in [
        "move train to model.py",
        "move learn to other.py",
        "add a parameter seed with default \"a\" to train",
        "delete train",
    ] {
        project.run(&["apply", task]);
        assert!(serde_json::from_str::<Value>(&project.read("churn.ipynb")).is_ok(), "{task}");
    }
}
