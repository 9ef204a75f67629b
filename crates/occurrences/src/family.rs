//! Finds all that must keep one name with a definition.

use std::collections::{BTreeMap, BTreeSet};

use graphflow_graph::{EdgeKind, Family, FileId, SymbolKind};
use graphflow_resolve::{Meaning, Project, Target};
use graphflow_snapshot::Result;
use graphflow_syntax::document::SiteKind;
use graphflow_text::bare_name;

use crate::Codebase;
use crate::sense::{Entity, Place};

/// How many subclasses are asked whether they join two bases' members.
const MAX_SUBCLASSES: usize = 300;

#[derive(Default)]
struct Links(BTreeMap<Entity, Vec<Entity>>);

impl Links {
    fn join(&mut self, all: impl IntoIterator<Item = Entity>) {
        let mut all = all.into_iter();
        let Some(first) = all.next() else { return };
        for other in all {
            self.0.entry(first).or_default().push(other);
            self.0.entry(other).or_default().push(first);
        }
    }
}

impl Codebase<'_> {
    pub(crate) fn namesakes(&self, files: &[FileId], word: &str) -> Vec<Target> {
        let in_file = |&file: &FileId| {
            let facts = self.facts(file);
            let all = facts.def_ids().map(move |def| Target { file, def });
            all.filter(move |&def| {
                self.def(def).kind != SymbolKind::Extension && bare_name(self.name(def)) == word
            })
        };
        files.iter().flat_map(in_file).collect()
    }

    pub(crate) fn family_of(
        &self,
        seeds: Vec<Entity>,
        namesakes: &[Target],
        places: &[Place],
        follows_keys: bool,
    ) -> Result<BTreeSet<Entity>> {
        let mut links = Links::default();
        for same_file in namesakes.chunk_by(|a, b| a.file == b.file) {
            let Some(mut inspector) = self.inspector(same_file[0].file) else { continue };
            for &def in same_file {
                let related = inspector
                    .relatives(def)
                    .into_iter()
                    .chain(self.attribute_parts(def, same_file));
                links.join([def].into_iter().chain(related).map(Entity::Definition));
            }
        }
        for &declared in namesakes.iter().filter(|_| follows_keys) {
            let fitting = namesakes.iter().filter(|&&method| self.fits_interface(method, declared));
            links.join([declared].iter().chain(fitting).copied().map(Entity::Definition));
        }
        // One written name cannot be renamed by halves, unless it is a shorthand.
        for place in
            places.iter().filter(|place| place.senses.iter().any(|sense| sense.is_definition()))
        {
            let sure =
                place.senses.iter().filter(|sense| !matches!(sense.meaning, Meaning::OneOf(_)));
            let is_whole = place.shorthand.is_none()
                || (follows_keys
                    && place.senses.iter().any(|sense| matches!(sense.site, SiteKind::Key(_))));
            links.join(
                sure.filter(|sense| is_whole || sense.is_key)
                    .flat_map(|sense| sense.entities(place.file)),
            );
        }
        let (mut family, mut pending) = (BTreeSet::new(), seeds);
        while let Some(entity) = pending.pop() {
            if family.insert(entity) {
                pending.extend(links.0.get(&entity).into_iter().flatten());
                if let Entity::Definition(def) = entity {
                    pending.extend(self.linked_in_index(def)?.into_iter().map(Entity::Definition));
                }
            }
        }
        Ok(family)
    }

    /// Whether a TypeScript class's `method` stands for the one that an interface has `declared`, though
    /// the class does not say so: it has all of the interface's members, and more than chance would give.
    pub(crate) fn fits_interface(&self, method: Target, declared: Target) -> bool {
        let owner = |def: Target, kind| {
            self.def(def)
                .parent
                .map(|parent| Target { def: parent, ..def })
                .filter(|&owner| self.def(owner).kind == kind && self.def(def).kind.is_callable())
        };
        let (Some(interface), Some(class), Some(Family::Script)) = (
            owner(declared, SymbolKind::Interface),
            owner(method, SymbolKind::Class),
            self.source_family(declared.file),
        ) else {
            return false;
        };
        let Some(mut inspector) = self.inspector(method.file) else { return false };
        let members = inspector.members(interface);
        members.len() > 2
            && members.iter().all(|&member| !inspector.member(class, self.name(member)).is_empty())
    }

    /// Ruby's `attr_accessor :size` makes `size`, `size=` and `@size`.
    fn attribute_parts(&self, def: Target, same_file: &[Target]) -> Vec<Target> {
        let source = self.source(def.file);
        let is_attribute = source.family() == Some(Family::Ruby)
            && source.line(self.def(def).line).trim_start().starts_with("attr_");
        let is_part = |other: &Target| {
            is_attribute
                && self.def(*other).parent == self.def(def).parent
                && !self.name(*other).ends_with(['?', '!'])
        };
        same_file.iter().copied().filter(is_part).collect()
    }

    /// What only other files show: implicit implementations, and the bases that a subclass joins.
    fn linked_in_index(&self, def: Target) -> Result<Vec<Target>> {
        let (store, node) = (self.snapshot.store, self.node(def));
        let Some(mut inspector) = self
            .inspector(def.file)
            .filter(|_| !self.is_revised(def.file) && !self.def(def).kind.is_type())
        else {
            return Ok(Vec::new());
        };
        let edges = crate::edges_from(self.snapshot, node)?
            .into_iter()
            .chain(crate::edges_to(self.snapshot, node)?);
        let ends = edges
            .filter(|edge| {
                edge.line == 0 && matches!(edge.kind, EdgeKind::Overrides | EdgeKind::Implements)
            })
            .flat_map(|edge| [edge.source, edge.target]);
        let mut linked = Vec::from_iter(
            ends.filter(|end| !self.is_revised(end.file())).filter_map(|end| self.target(end)),
        );
        let mixes = matches!(
            self.source_family(def.file),
            Some(Family::Python | Family::Script | Family::Ruby | Family::Php)
        );
        let (mut types, mut next) = (
            Vec::from_iter(inspector.owner(def).filter(|_| mixes).map(|owner| self.node(owner))),
            0,
        );
        while let Some(&ty) = types.get(next).filter(|_| next < MAX_SUBCLASSES) {
            next += 1;
            for edge in store
                .edges_to(ty)?
                .into_iter()
                .filter(|edge| matches!(edge.kind, EdgeKind::Inherits | EdgeKind::Implements))
            {
                if types.contains(&edge.source) || self.is_revised(edge.source.file()) {
                    continue;
                }
                types.push(edge.source);
                let subclass =
                    self.target(edge.source).filter(|&subclass| self.def(subclass).bases.len() > 1);
                let members = subclass
                    .map(|subclass| inspector.inherited(subclass, self.name(def)))
                    .unwrap_or_default();
                linked.extend(members.iter().filter(|_| members.contains(&def)));
            }
        }
        Ok(linked)
    }

    pub(crate) fn source_family(&self, file: FileId) -> Option<Family> {
        self.facts(file).language.family()
    }
}
