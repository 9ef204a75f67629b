//! Starting a checkout's index from one that was built elsewhere.

use crate::support::{Project, assert_equals_fresh, assert_has};

const SOURCE: &str = "
    //- cart.py
    def total(): pass
    //- shop.py
    from cart import total
    total()
    //- old.py
    def gone(): pass";

#[test]
fn a_clone_parses_only_what_differs_and_equals_a_fresh_index() {
    let (built, clone) = (Project::new(SOURCE), Project::new(SOURCE));
    let file = built.outside("saved index.db");
    let file = file.to_str().unwrap();
    built.text(&["index", "--save", file]);
    built.text(&["index", "--save", file]);
    clone.edit("cart.py", "def total", "\ndef total");
    std::fs::remove_file(clone.root.join("old.py")).unwrap();
    let report = clone.json(&["index", "--from", file]);
    assert_eq!([&report["parsedFiles"], &report["removedFiles"]], [1, 1]);
    assert_equals_fresh(&clone, "after starting from a saved index");
}

#[test]
fn another_file_is_neither_used_nor_overwritten() {
    let project = Project::new(SOURCE);
    let file = project.outside("notes.txt");
    std::fs::write(&file, "my notes").unwrap();
    for flag in ["--from", "--save"] {
        project.run(&["index", flag, file.to_str().unwrap()]).stops_with("is no saved index");
    }
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "my notes");
    assert_has(&project.text(&["graph", "callers", "total"]), "shop.py");
}
