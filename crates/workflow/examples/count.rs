//! Counts the callers of some names in a project, in parallel.
//!
//!     cargo run -p graphflow-workflow --example count -- . shorten one_line

use graphflow_workflow::{Error, Node, Workflow, json};

fn workflow() -> Workflow {
    let one = Workflow::new("one")
        .node(Node::query("ask", "callers", json!({ "target": "{{ item }}" })))
        .with("output", "nodes.ask.output.definitions | map(attribute='total') | sum");
    Workflow::new("count")
        .workflow(one)
        .node(Node::flow("each", "one").with("each", "names").set("total", "output | sum"))
        .with("output", "{'each': nodes.each.output, 'total': total}")
}

fn main() -> Result<(), Error> {
    let mut arguments = std::env::args().skip(1);
    let project = arguments.next().ok_or("give a project's folder, and some names")?;
    println!(
        "{}",
        workflow().run(project.as_ref(), json!({ "names": Vec::from_iter(arguments) }))?["output"]
    );
    Ok(())
}

#[test]
fn it_counts_callers() {
    let project = tempfile::tempdir().unwrap();
    std::fs::write(
        project.path().join("a.py"),
        "def a(): pass\ndef b(): a()\ndef c():\n    a()\n    b()\n",
    )
    .unwrap();
    let run = workflow().run(project.path(), json!({ "names": ["a", "b"] })).unwrap();
    assert_eq!(run["output"], json!({ "each": [2, 1], "total": 3 }));
    let again = graphflow_workflow::Edge::new("n", "n").when("round < 3").with("maxIterations", 9);
    let looped = Workflow::new("loop").node(Node::compute("n").set("last", "round")).edge(again);
    assert_eq!(looped.run(project.path(), json!({})).unwrap()["channels"]["last"], 3);
    let wrong = workflow().node(Node::compute("late").depends_on("eahc")).check();
    assert!(wrong.unwrap_err().to_string().contains("did you mean `each`?"));
}
