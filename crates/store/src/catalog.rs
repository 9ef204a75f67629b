//! The list of indexed files, and the ways to look one up.

use std::sync::OnceLock;

use graphflow_graph::{FileId, Language, RelPath, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Masking, Result};

const NO_FILE: u32 = u32::MAX;

#[derive(Debug, Clone)]
pub struct FileRow {
    pub id: FileId,
    pub path: String,
    pub language: Language,
    pub role: Role,
    pub hash: i64,
    pub lines: u32,
    pub body_terms: u32,
    pub name_terms: u32,
    pub problem: Option<String>,
    pub masking: Masking,
}

impl FileRow {
    pub fn rel_path(&self) -> RelPath<'_> {
        RelPath::new(&self.path)
    }

    pub fn folder(&self) -> &str {
        self.rel_path().folder()
    }

    pub fn without_extension(&self) -> &str {
        self.rel_path().without_extension()
    }
}

/// All indexed files, ordered by path.
pub struct Catalog {
    pub files: Vec<FileRow>,
    pub source_files: usize,
    pub mean_body_terms: f64,
    pub mean_name_terms: f64,
    /// The positions and stored roles of the files that were built from others.
    compiled: Vec<(usize, Role)>,
    /// By id. Ids are small numbers with few gaps.
    positions: Vec<u32>,
    stems: OnceLock<FxHashMap<String, Vec<usize>>>,
}

impl Catalog {
    pub(crate) fn of(files: Vec<FileRow>) -> Catalog {
        let mean = |count: fn(&FileRow) -> u32| {
            (files.iter().map(|file| f64::from(count(file))).sum::<f64>() / files.len() as f64)
                .max(1.0)
        };
        let last_id = files.iter().map(|file| file.id.0).max().unwrap_or(0);
        let mut positions = vec![NO_FILE; last_id as usize + 1];
        (0..).zip(&files).for_each(|(position, file)| positions[file.id.0 as usize] = position);
        let mut catalog = Catalog {
            source_files: 0,
            compiled: Vec::new(),
            mean_body_terms: mean(|file| file.body_terms),
            mean_name_terms: mean(|file| file.name_terms),
            positions,
            stems: OnceLock::new(),
            files,
        };
        for position in 0..catalog.files.len() {
            if catalog.is_compiled(&catalog.files[position]) {
                let stored = std::mem::replace(&mut catalog.files[position].role, Role::Vendored);
                catalog.compiled.push((position, stored));
            }
        }
        catalog.source_files =
            catalog.files.iter().filter(|file| file.role == Role::Source).count();
        catalog
    }

    pub(crate) fn stored_rows(&self) -> Vec<FileRow> {
        let mut files = self.files.clone();
        self.compiled.iter().for_each(|&(position, role)| files[position].role = role);
        files
    }

    /// Whether it is JavaScript that was built from TypeScript beside it, or under a nearby `src`.
    fn is_compiled(&self, file: &FileRow) -> bool {
        if file.language != Language::JavaScript {
            return false;
        }
        let base = file.without_extension();
        let under_src = base.match_indices('/').map(|(end, _)| {
            let start = base[..end].rfind('/').map_or(0, |slash| slash + 1);
            format!("{}src{}", &base[..start], &base[end..])
        });
        under_src.chain([base.to_owned()]).any(|base| {
            ["ts", "tsx"].iter().any(|extension| self.at(&format!("{base}.{extension}")).is_some())
        })
    }

    /// The positions of the files whose name is `stem` and an extension.
    pub fn with_stem(&self, stem: &str) -> &[usize] {
        let stems = self.stems.get_or_init(|| {
            let mut stems: FxHashMap<String, Vec<usize>> = FxHashMap::default();
            for (position, file) in self.files.iter().enumerate() {
                let stem = file.rel_path().stem();
                stems.entry(stem.to_owned()).or_default().push(position);
            }
            stems
        });
        stems.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The folders that hold indexed files, themselves or further down.
    pub fn folder_count(&self) -> u64 {
        FxHashSet::from_iter(self.files.iter().flat_map(|file| file.rel_path().ancestors())).len()
            as u64
    }

    pub fn position(&self, id: FileId) -> Option<usize> {
        self.positions.get(id.0 as usize).filter(|&&at| at != NO_FILE).map(|&at| at as usize)
    }

    pub fn get(&self, id: FileId) -> Result<&FileRow> {
        let position =
            self.position(id).ok_or_else(|| Error::Damaged("a row names no file".into()))?;
        Ok(&self.files[position])
    }

    pub fn at(&self, path: &str) -> Option<&FileRow> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
            .map(|at| &self.files[at])
    }

    /// The file at `path`, or all files in the folder at `path`.
    pub fn under(&self, path: &str) -> &[FileRow] {
        if let Some(file) = self.at(path) {
            return std::slice::from_ref(file);
        }
        let prefix = if path.is_empty() {
            String::new()
        } else {
            format!("{}/", path.trim_end_matches('/'))
        };
        let rest = &self.files[self.files.partition_point(|file| file.path < prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }
}
