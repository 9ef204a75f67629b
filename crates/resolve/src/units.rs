//! Which projects of a repository see one another, where packages alone do not say.

use std::rc::Rc;

use graphflow_graph::{FileId, RelPath};
use graphflow_syntax::{Manifest, Unit};
use rustc_hash::FxHashMap;

use crate::keys::Topic;
use crate::resolver::{PRELUDE, Resolver};

/// In place of a folder: the manifest is somewhere in the tree.
pub(crate) const ANYWHERE: &str = "/";

/// How one file stands to another, closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Own,
    Dependency,
    /// No manifest says so, but one that cannot be read whole may. It counts if nothing closer does.
    Undeclared,
    Hidden,
}

#[derive(Clone, Copy)]
pub(crate) struct UnitRef<'p> {
    folder: &'p str,
    pub unit: &'p Unit,
}

impl PartialEq for UnitRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.unit, other.unit)
    }
}

impl UnitRef<'_> {
    /// Whether `path` is among the sources that it names, or in a folder of them.
    fn lists(self, path: &str) -> bool {
        let mut places =
            self.unit.sources.iter().filter_map(|source| RelPath::new(self.folder).join(source));
        places.any(|place| RelPath::new(path).is_within(&place))
    }
}

#[derive(Default)]
pub(crate) struct UnitCache<'p> {
    has_any: Option<bool>,
    around: FxHashMap<&'p str, Rc<[UnitRef<'p>]>>,
    own: FxHashMap<FileId, Rc<[UnitRef<'p>]>>,
    dependencies: FxHashMap<FileId, Rc<[UnitRef<'p>]>>,
}

/// The folder whose code a manifest describes.
pub(crate) fn home(manifest: &str) -> &str {
    let folder = RelPath::new(manifest).folder();
    if folder.ends_with(".xcodeproj") { RelPath::new(folder).folder() } else { folder }
}

impl<'p> Resolver<'p> {
    /// Whether the code of `from` can use what `other` defines.
    pub fn sees(&mut self, from: FileId, other: FileId) -> bool {
        self.rules.sees(self, from, other) && self.reach(from, other) <= Reach::Dependency
    }

    pub fn visible(&mut self, from: FileId, mut files: Vec<FileId>) -> Vec<FileId> {
        files.retain(|&file| self.rules.sees(self, from, file));
        self.within_reach(from, files)
    }

    pub fn within_reach(&mut self, from: FileId, mut files: Vec<FileId>) -> Vec<FileId> {
        let is_declared = files.iter().any(|&file| self.reach(from, file) <= Reach::Dependency);
        let furthest = if is_declared { Reach::Dependency } else { Reach::Undeclared };
        files.retain(|&file| self.reach(from, file) <= furthest);
        files
    }

    pub fn reach(&mut self, from: FileId, other: FileId) -> Reach {
        if from == other || from == PRELUDE || other == PRELUDE || !self.has_units() {
            return Reach::Own;
        }
        let (own, theirs) = (self.own_units(from), self.own_units(other));
        let holds = |units: &[UnitRef<'p>], path| {
            units.iter().any(|unit| theirs.contains(unit) || unit.lists(path))
        };
        if holds(&own, self.path(other)) || (own.is_empty() && theirs.is_empty()) {
            return Reach::Own;
        }
        let dependencies = self.dependencies(from);
        if holds(&dependencies, self.path(other)) {
            return Reach::Dependency;
        }
        let outermost =
            [from, other].map(|file| self.units_around(file).last().map(|unit| unit.folder));
        let may_depend =
            outermost[0] == outermost[1] && dependencies.iter().any(|one| !one.unit.is_complete);
        if own.is_empty() || theirs.is_empty() || may_depend {
            Reach::Undeclared
        } else {
            Reach::Hidden
        }
    }

    fn has_units(&mut self) -> bool {
        let has_any =
            self.units.has_any.unwrap_or_else(|| self.is_published(Topic::Folder, ANYWHERE));
        *self.units.has_any.insert(has_any)
    }

    fn units_in(&mut self, manifests: Vec<FileId>) -> Vec<UnitRef<'p>> {
        let mut all = Vec::new();
        for file in manifests {
            if let Some(Manifest::Build { units, .. }) = self.manifest(file) {
                all.extend(
                    units.iter().map(|unit| UnitRef { folder: home(self.path(file)), unit }),
                );
            }
        }
        all
    }

    /// Those of all manifests in the folders around `file`, nearest first.
    fn units_around(&mut self, file: FileId) -> Rc<[UnitRef<'p>]> {
        let folder = RelPath::new(self.path(file)).folder();
        if let Some(known) = self.units.around.get(folder) {
            return known.clone();
        }
        let manifests = self
            .folders_around(file)
            .flat_map(|folder| self.publishers(Topic::Folder, folder))
            .collect();
        let units = self.units_in(manifests).into();
        self.units.around.entry(folder).or_insert(units).clone()
    }

    /// The units that `file` is built as a part of.
    fn own_units(&mut self, file: FileId) -> Rc<[UnitRef<'p>]> {
        if let Some(known) = self.units.own.get(&file) {
            return known.clone();
        }
        let (around, path) = (self.units_around(file), self.path(file));
        let mut holders = Vec::from_iter(
            around.iter().copied().filter(|one| one.unit.holds_folder || one.lists(path)),
        );
        let nearest = holders.first().map(|one| one.folder);
        holders.retain(|one| Some(one.folder) == nearest);
        self.units.own.entry(file).or_insert(holders.into()).clone()
    }

    /// The units whose settings hold for `file`: its own, and those that they inherit from.
    pub fn settings(&mut self, file: FileId) -> Vec<UnitRef<'p>> {
        let (own, around) = (self.own_units(file), self.units_around(file));
        around.iter().copied().filter(|one| one.unit.is_inherited || own.contains(one)).collect()
    }

    /// The settings of `file`, and all that they depend on, at any depth.
    fn dependencies(&mut self, file: FileId) -> Rc<[UnitRef<'p>]> {
        if let Some(known) = self.units.dependencies.get(&file) {
            return known.clone();
        }
        let (mut all, mut next) = (self.settings(file), 0);
        while let Some(&from) = all.get(next) {
            next += 1;
            for name in &from.unit.dependencies {
                let manifests = self.publishers(Topic::Library, name);
                let mut named = self.units_in(manifests);
                named.retain(|one| one.unit.names.contains(name));
                // Sibling projects repeat names, and the one that is meant lies nearest.
                let nearest = named
                    .into_iter()
                    .max_by_key(|one| RelPath::new(one.folder).shared_depth(from.folder));
                all.extend(nearest.filter(|one| !all.contains(one)));
            }
        }
        self.units.dependencies.entry(file).or_insert(all.into()).clone()
    }
}
