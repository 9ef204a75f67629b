//! Everyday questions about real code: libraries that `Cargo.lock` pins. The labels are
//! model-labelled. A change of ranking shows as a change of `ranking.snap`, misses included.

use std::path::Path;
use std::process::Command;

use expect_test::expect_file;
use serde_json::Value;

use crate::support::{Project, Ran, list, string};

const HITS: usize = 10;

#[test]
fn the_right_function_keeps_its_place() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]);
    let metadata: Value = serde_json::from_str(&Ran::of(&mut cargo).ok()).unwrap();
    let (project, mut report, mut places) = (Project::new(""), String::new(), Vec::new());
    for line in include_str!("support/ranking.txt").lines() {
        let [library, wanted, query] = line.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let package = list(&metadata["packages"]).iter().find(|package| package["name"] == library);
        let manifest = string(&package.unwrap()["manifest_path"]);
        let (root, store) = (Path::new(&manifest).parent().unwrap(), project.outside(library));
        let place = ["--root", root.to_str().unwrap(), "--store", store.to_str().unwrap()];
        let found =
            project.json(&[&place[..], &["search", query, "--limit", &HITS.to_string()]].concat());
        let place = list(&found["symbols"]).iter().position(|symbol| symbol["name"] == wanted);
        let shown = place.map_or("-".to_owned(), |place| (place + 1).to_string());
        report += &format!("{shown:>2} {library} {wanted}\n");
        places.extend(place);
    }
    let within = |count: usize| places.iter().filter(|&&place| place < count).count();
    report += &format!("first: {}, in five: {}, in ten: {}\n", within(1), within(5), within(HITS));
    expect_file!["support/ranking.snap"].assert_eq(&report);
}
