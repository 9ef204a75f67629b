//! What an open folder shows. Many loose files would hide its folders, so those are grouped.

use std::collections::BTreeMap;

use graphflow_graph::Role;
use graphflow_store::FileRow;

/// Beside a folder, this many files of a sort make a group.
const MIN_GROUPED: usize = 3;
/// A few source files are worth seeing one by one.
const MIN_GROUPED_SOURCE: usize = 8;

pub(super) struct Child<'c> {
    pub id: String,
    pub name: String,
    /// "folder", "files" or "file".
    pub kind: &'static str,
    pub files: Vec<&'c FileRow>,
}

impl<'c> Child<'c> {
    pub fn file(file: &'c FileRow) -> Child<'c> {
        Child {
            id: file.path.clone(),
            name: file.rel_path().name().to_owned(),
            kind: "file",
            files: vec![file],
        }
    }
}

/// `files` are all those under `prefix`, by path.
pub(super) fn children<'c>(prefix: &str, files: Vec<&'c FileRow>) -> Vec<Child<'c>> {
    let folder_of = |file: &'c FileRow| {
        let rest = &file.path[prefix.len()..];
        rest.find('/').map(|slash| &rest[..=slash])
    };
    let (nested, loose): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| folder_of(file).is_some());
    let mut children =
        Vec::from_iter(nested.chunk_by(|a, b| folder_of(a) == folder_of(b)).map(|files| {
            let name = folder_of(files[0]).unwrap_or_default();
            Child {
                id: format!("{prefix}{name}"),
                name: name.to_owned(),
                kind: "folder",
                files: files.to_vec(),
            }
        }));
    let mut sorts: BTreeMap<&str, Vec<&FileRow>> = BTreeMap::new();
    for file in loose {
        let sort = match file.role {
            Role::Source => "source",
            Role::Test => "tests",
            _ => "other",
        };
        sorts.entry(sort).or_default().push(file);
    }
    let has_folders = !children.is_empty();
    for (sort, files) in sorts {
        let fewest = if sort == "source" { MIN_GROUPED_SOURCE } else { MIN_GROUPED };
        if !has_folders || files.len() < fewest {
            children.extend(files.into_iter().map(Child::file));
            continue;
        }
        let extension = files[0].rel_path().extension();
        let name = match sort {
            "source" if files.iter().all(|file| file.rel_path().extension() == extension) => {
                format!("*.{extension}")
            }
            "source" => "source files".to_owned(),
            "tests" => "test files".to_owned(),
            _ => "other files".to_owned(),
        };
        // No path has a control character.
        children.push(Child { id: format!("{prefix}\t{sort}"), name, kind: "files", files });
    }
    children
}
