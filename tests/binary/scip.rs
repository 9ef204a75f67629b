//! Taking a compiler's word from a SCIP index, and writing one.

use graphflow_scip::{DEFINITION, Document, Index, Occurrence};

use crate::support::{Project, assert_has, assert_lacks};

const SOURCE: &str = "
    //- app/shapes.py
    class Disc:
        def area(self): pass
    class Square:
        def area(self): pass
    //- app/main.py
    def run(é, text):
        é.area()
        text.area()";

fn occurrence(range: [i32; 3], symbol: &str, roles: i32) -> Occurrence {
    Occurrence { range: range.to_vec(), symbol: symbol.to_owned(), roles, ..Occurrence::default() }
}

/// As an indexer that ran in `app` would write it.
fn write_index(project: &Project) -> String {
    let document = |path: &str, occurrences| Document {
        relative_path: path.to_owned(),
        occurrences,
        ..Document::default()
    };
    let documents = vec![
        document("shapes.py", vec![occurrence([1, 8, 12], "s . . . Disc#area().", DEFINITION)]),
        document(
            "main.py",
            vec![
                occurrence([1, 6, 10], "s . . . Disc#area().", 0),
                occurrence([2, 9, 13], "s pip other 1 Text#area().", 0),
            ],
        ),
    ];
    let file = project.outside("index.scip");
    std::fs::write(&file, Index { metadata: None, documents }.to_bytes()).unwrap();
    file.to_str().unwrap().to_owned()
}

fn calls(project: &Project) -> String {
    project.text(&["graph", "export", "--format", "calls"])
}

#[test]
fn its_word_holds_while_a_file_is_unchanged() {
    let project = Project::new(SOURCE);
    assert_eq!(project.json(&["index", "--scip", &write_index(&project)])["scip"]["usedFiles"], 2);
    assert_has(
        &calls(&project),
        r#""line":2,"name":"area","targetPath":"app/shapes.py","targetName":"Disc.area""#,
    );
    assert_eq!(project.json(&["graph", "inspect"])["languages"][0]["unknownCalls"], 0);

    project.edit("app/shapes.py", "class Disc:", "import math\nclass Disc:");
    assert_has(&calls(&project), r#""targetStartLine":3"#);
    project.edit("app/main.py", "text.area()", "text.area(); pass");
    assert_eq!(calls(&project), "");
    project.edit("app/main.py", "; pass", "");
    assert_has(&calls(&project), "Disc.area");
    project.edit("app/shapes.py", "class Disc:", "class Ring:");
    assert_eq!(calls(&project), "");
}

#[test]
fn a_file_that_it_no_longer_fits_is_left_out() {
    let project = Project::new(SOURCE);
    project.edit("app/main.py", "é.area()", "éé.area()");
    assert_has(
        &project.text(&["index", "--scip", &write_index(&project)]),
        "Left out 1 file changed since, such as app/main.py",
    );
    assert_eq!(calls(&project), "");
}

#[test]
fn another_file_is_refused_and_changes_nothing() {
    let project = Project::new(SOURCE);
    project.text(&["index", "--scip", &write_index(&project)]);
    let other = project.outside("other.scip");
    std::fs::write(&other, "{\"not\": \"protobuf\"}").unwrap();
    project.run(&["index", "--scip", other.to_str().unwrap()]).stops_with("it is no SCIP index");
    assert_has(&calls(&project), "Disc.area");
    project.text(&["index", "--rebuild"]);
    assert_lacks(&calls(&project), "Disc.area");
}

#[test]
fn an_export_has_each_definition_and_use_and_reads_back_the_same() {
    let project = Project::new(
        "//- a b.py\nclass Disc:\n    def área(self): pass\nclass Ring(Disc):\n    def run(self): self.área()",
    );
    let (before, file) = (calls(&project), project.outside("own.scip"));
    let bytes = project.command(&["graph", "export", "--format", "scip"]).output().unwrap().stdout;
    let document = &Index::from_bytes(&bytes).unwrap().documents[0];
    let last = document.occurrences.last().unwrap();
    assert_eq!(
        (&*last.symbol, &last.range[..]),
        ("graphflow . . . `a b.py`/Disc#`área`().", &[3, 24, 29][..])
    );
    assert_eq!(document.symbols[2].relationships[0].symbol, "graphflow . . . `a b.py`/Disc#");
    std::fs::write(&file, bytes).unwrap();
    assert_eq!(project.json(&["index", "--scip", file.to_str().unwrap()])["scip"]["usedFiles"], 1);
    assert_eq!(calls(&project), before);
}

#[test]
fn a_symbol_that_it_does_not_pin_down_changes_nothing() {
    let project = Project::new("//- main.py\ndef a(): pass\ndef b(): pass\na()\nb()");
    let before = calls(&project);
    let occurrences = vec![
        occurrence([0, 4, 5], "s pip own 1 twice().", DEFINITION),
        occurrence([1, 4, 5], "s pip own 1 twice().", DEFINITION),
        occurrence([2, 0, 1], "s pip Own 1 installed/a().", 0),
        occurrence([3, 0, 1], "s pip own 1 twice().", 0),
    ];
    let document =
        Document { relative_path: "main.py".to_owned(), occurrences, ..Document::default() };
    let file = project.outside("index.scip");
    std::fs::write(&file, Index { metadata: None, documents: vec![document] }.to_bytes()).unwrap();
    project.text(&["index", "--scip", file.to_str().unwrap()]);
    assert_eq!(calls(&project), before);
}
