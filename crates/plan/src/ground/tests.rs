//! Finds the test files that belong to a change.

use std::collections::BTreeMap;

use graphflow_context::View;
use graphflow_graph::{NodeId, Role};
use graphflow_navigate::tests_reaching;
use graphflow_store::FileRow;
use graphflow_syntax::Language;

use crate::Result;

/// Whether a runner finds tests in the file, rather than fixtures or helpers.
pub(crate) fn is_runnable(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_code = Language::of(path).is_some_and(|language| language.family.is_some());
    let is_named = (name.contains("test") || name.contains("spec")) && name != "conftest.py";
    is_code
        && (is_named || name.ends_with(".rs") || (path.contains("test") && !name.ends_with(".py")))
}

/// The test files that reach `changed`, each with how many steps away, the nearest first.
pub(crate) fn reaching(view: &View, changed: &[NodeId]) -> Result<Vec<(usize, String)>> {
    let mut files: BTreeMap<String, (usize, isize)> = BTreeMap::new();
    for (path, depth) in
        tests_reaching(view, changed)?.into_iter().filter(|(path, _)| is_runnable(path))
    {
        let (nearest, fewer_uses) = files.entry(path).or_insert((depth, 0));
        (*nearest, *fewer_uses) = (depth.min(*nearest), *fewer_uses - 1);
    }
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by_key(|(_, closeness)| *closeness);
    Ok(files.into_iter().map(|(path, (depth, _))| (depth, path)).collect())
}

fn stem(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    let words = graphflow_text::words(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    words.into_iter().filter(|word| !["test", "tests", "spec"].contains(&word.as_str())).collect()
}

/// The file where a new test of `changed`, which is in `source`, belongs.
pub(super) fn nearest(view: &View, changed: &[NodeId], source: &FileRow) -> Result<Option<String>> {
    let (reaching, own) = (reaching(view, changed)?, stem(&source.path));
    let is_namesake = |path: &str| stem(path) == own;
    let namesakes: Vec<&FileRow> = (view.catalog.files.iter())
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

/// Where the language's habit puts the tests of `source`.
pub(super) fn new_file(view: &View, source: &FileRow) -> String {
    let (base, extension) = source.path.rsplit_once('.').unwrap_or((&source.path, ""));
    let name = base.rsplit('/').next().unwrap_or(base);
    let top = ["tests", "test", "testing"]
        .into_iter()
        .find(|folder| !view.catalog.under(folder).is_empty());
    match source.language.as_str() {
        "rust" => source.path.clone(),
        "go" => format!("{base}_test.go"),
        "java" | "kotlin" => {
            format!("{}Test.{extension}", base.replacen("src/main/", "src/test/", 1))
        }
        "javascript" | "typescript" => top.map_or(format!("{base}.test.{extension}"), |top| {
            format!("{top}/{name}.test.{extension}")
        }),
        _ => format!("{}/test_{name}.{extension}", top.unwrap_or("tests")),
    }
}
