//! Classes that are partial or reopened. One with many parts is searched by member, so that using
//! it costs no more than using any other.

use graphflow_graph::{Family, FileId, RelPath};
use graphflow_syntax::Facts;

use crate::keys::{Key, Topic};
use crate::lookup::Namespace;
use crate::resolver::{PRELUDE, Resolver};
use crate::ty::{DefRef, Ty};
use crate::units::Reach;

const MANY_PARTS: usize = 16;
/// In place of a member's name: the part has bases, or is in the file named after its class.
const HAS_BASES: &str = " bases";
const IS_MAIN: &str = " main";

pub(crate) fn is_named_after(path: &str, class: &str) -> bool {
    RelPath::new(path).stem().replace('_', "").eq_ignore_ascii_case(class)
}

/// Announces each class that the file has a part of, with each member of that part.
pub(crate) fn publish(path: &str, facts: &Facts, announce: &mut dyn FnMut(&str, &str)) {
    for def in facts.defs.iter().filter(|def| def.flags.is_partial) {
        let class = &facts[def.name];
        let members = def.body.iter().flat_map(|&body| facts.bindings_in(body));
        let marks = [(!def.bases.is_empty(), HAS_BASES), (is_named_after(path, class), IS_MAIN)];
        let marks = marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark));
        members
            .map(|member| &facts[member.name])
            .chain(marks)
            .for_each(|name| announce(class, name));
    }
}

impl<'p> Resolver<'p> {
    /// The other parts of a class, and whether there are more. Of many, only those with bases.
    pub fn other_parts(&mut self, class: DefRef) -> (Vec<DefRef>, bool) {
        let Some((package, name)) = self.full_name(class) else { return (Vec::new(), false) };
        let mut files =
            self.publishers_of(Key::published(self.family, Topic::Member, package).and(&name));
        let has_more = files.len() > MANY_PARTS;
        if has_more {
            files = self.files_with(&name, HAS_BASES);
        }
        let mut parts = self.parts_in(files, class);
        parts.retain(|&part| part != class);
        (parts, has_more)
    }

    pub fn member_of_parts(&mut self, class: DefRef, member: &'p str, want: Namespace) -> Ty<'p> {
        let name = self.name_of(class);
        let files = self.files_with(name, member);
        let mut all = Vec::new();
        for part in self.parts_in(files, class) {
            let found = self.def(part).body.map(|body| self.bound(part.file, body, member, want));
            all.extend(
                found.iter().flat_map(Ty::alternatives).filter(|one| !one.is_missing()).cloned(),
            );
        }
        Ty::overloads(all)
    }

    /// Of the many `files` that define `name`, one that stands for the class.
    pub fn main_parts(
        &mut self,
        files: Vec<FileId>,
        from: FileId,
        package: &str,
        name: &str,
    ) -> Vec<FileId> {
        if !self.semantics.open_classes || files.len() <= MANY_PARTS {
            return files;
        }
        let main =
            self.files_with(name, IS_MAIN).into_iter().chain(files.iter().copied()).find(|&file| {
                self.reach(from, file) <= Reach::Dependency
                    && self
                        .package_defs_in(vec![file], package, name)
                        .into_iter()
                        .any(|def| self.def(def).flags.is_partial)
            });
        main.map_or(files, |file| vec![file])
    }

    fn files_with(&mut self, class: &str, member: &str) -> Vec<FileId> {
        let class = graphflow_text::without_arity(class);
        self.publishers_of(Key::published(self.family, Topic::Part, class).and(member))
    }

    /// The package of a class that can have parts, and the name that it is bound to there.
    fn full_name(&mut self, class: DefRef) -> Option<(&'p str, String)> {
        (class.file != PRELUDE && self.def(class).flags.is_partial).then_some(())?;
        let facts = self.facts(class.file);
        let package = facts[self.home_of(class)?].package?;
        Some((&facts[package], self.binding_name(class)))
    }

    fn parts_in(&mut self, files: Vec<FileId>, class: DefRef) -> Vec<DefRef> {
        let Some((package, name)) = self.full_name(class) else { return Vec::new() };
        // Any Ruby code that is loaded can reopen a class.
        let files = self
            .within_reach(if self.family == Family::Ruby { self.file } else { class.file }, files);
        let mut parts = self.package_defs_in(files, package, &name);
        parts.retain(|&part| self.def(part).flags.is_partial);
        parts
    }
}
