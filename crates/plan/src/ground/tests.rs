//! Finds the test files that belong to a change.

use std::collections::BTreeMap;

use graphflow_graph::{Language, NodeId, RelPath, Role, TestLayout};
use graphflow_navigate::tests_reaching;
use graphflow_snapshot::Snapshot;
use graphflow_store::FileRow;

use crate::Result;

/// Whether a runner finds tests in the file, rather than fixtures or helpers.
pub(crate) fn is_runnable(path: &str) -> bool {
    let name = RelPath::new(path).name().to_lowercase();
    let is_code = Language::of(path).family().is_some();
    let is_named = (name.contains("test") || name.contains("spec")) && name != "conftest.py";
    is_code
        && (is_named || name.ends_with(".rs") || (path.contains("test") && !name.ends_with(".py")))
}

/// The test files that reach `changed`, each with how many steps away, the nearest first.
pub(crate) fn reaching(snapshot: &Snapshot, changed: &[NodeId]) -> Result<Vec<(usize, String)>> {
    let mut files: BTreeMap<String, (usize, isize)> = BTreeMap::new();
    for (path, depth) in
        tests_reaching(snapshot, changed)?.into_iter().filter(|(path, _)| is_runnable(path))
    {
        let (nearest, fewer_uses) = files.entry(path).or_insert((depth, 0));
        (*nearest, *fewer_uses) = (depth.min(*nearest), *fewer_uses - 1);
    }
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by_key(|(_, closeness)| *closeness);
    Ok(files.into_iter().map(|(path, (depth, _))| (depth, path)).collect())
}

fn stem(path: &str) -> String {
    let words = graphflow_text::words(RelPath::new(path).stem());
    words.into_iter().filter(|word| !["test", "tests", "spec"].contains(&word.as_str())).collect()
}

/// The file where a new test of `changed`, which is in `source`, belongs.
pub(super) fn nearest(
    snapshot: &Snapshot,
    changed: &[NodeId],
    source: &FileRow,
) -> Result<Option<String>> {
    let (reaching, own) = (reaching(snapshot, changed)?, stem(&source.path));
    let is_namesake = |path: &str| stem(path) == own;
    let namesakes: Vec<&FileRow> = (snapshot.catalog.files.iter())
        .filter(|file| {
            file.role == Role::Test
                && file.language == source.language
                && is_runnable(&file.path)
                && is_namesake(&file.path)
        })
        .collect();
    let by_both = reaching.iter().map(|(_, path)| path).find(|path| is_namesake(path));
    let by_use = reaching.first().filter(|(depth, _)| *depth <= 2).map(|(_, path)| path);
    let by_name = namesakes.first().filter(|_| namesakes.len() == 1).map(|file| &file.path);
    Ok(by_both.or(by_use).or(by_name).cloned())
}

/// Where the language's convention puts the tests of `source`.
pub(super) fn new_file(snapshot: &Snapshot, source: &FileRow) -> String {
    let path = source.rel_path();
    let (base, name, extension) = (path.without_extension(), path.stem(), path.extension());
    let top = ["tests", "test", "testing"]
        .into_iter()
        .find(|folder| !snapshot.catalog.under(folder).is_empty());
    match source.language.conventions().tests {
        TestLayout::SameFile => source.path.clone(),
        TestLayout::Suffixed => format!("{base}_test.go"),
        TestLayout::Maven => {
            format!("{}Test.{extension}", base.replacen("src/main/", "src/test/", 1))
        }
        TestLayout::Dotted => top.map_or(format!("{base}.test.{extension}"), |top| {
            format!("{top}/{name}.test.{extension}")
        }),
        TestLayout::Prefixed => format!("{}/test_{name}.{extension}", top.unwrap_or("tests")),
    }
}
