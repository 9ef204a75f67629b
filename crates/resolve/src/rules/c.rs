//! C and C++: includes, and joining a declaration to its definition.

use std::rc::Rc;

use graphflow_graph::SymbolKind;
use graphflow_syntax::facts::{Expr, INCLUDES, ScopeId};
use rustc_hash::FxHashSet;

use super::kit::*;

pub(super) struct C;

impl Rules for C {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            one_namespace: false,
            extensions: true,
            macros_follow_text: true,
            overloading: Overloading::ByArguments,
            subscript: "operator[]",
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("cpp.hpp")
    }

    /// The compiler's include path is unknown, so the usual places stand in for it.
    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let (header, is_quoted) = (specifier.trim_matches(['<', '>']), !specifier.starts_with('<'));
        let mut files = r.publishers(Topic::FileName, RelPath::new(header).name());
        let layouts: &[&str] = if is_quoted { &["", "include", "src"] } else { &["include"] };
        let places = r.folders_around(from).flat_map(|folder| {
            layouts.iter().filter_map(move |layout| {
                RelPath::new(&RelPath::new(folder).join(layout)?).join(header)
            })
        });
        let usual = places
            .take_while(|_| !files.is_empty())
            .find_map(|place| files.iter().copied().find(|&file| r.path(file) == place));
        // `<string.h>` is the system's, even if some folder of the project has one too.
        files.retain(|&file| {
            format!("/{}", r.path(file)).ends_with(&format!("/{header}"))
                && (is_quoted || header.contains('/'))
        });
        match (usual, &files[..]) {
            (Some(file), _) | (None, &[file]) => r.exports(file),
            _ if is_quoted => Ty::Missing,
            _ => Ty::Foreign(""),
        }
    }

    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        if name == "std" {
            return Ty::Standard;
        }
        // The project defines it, but no include shows that this file means that one.
        let unseen = r.publishers_of(crate::Key::published(r.family, Topic::Member, "").and(name));
        let is_unseen =
            want != Namespace::Type && unseen.iter().any(|&file| !self.sees(r, from, file));
        if is_unseen { Ty::Unknown } else { Ty::Missing }
    }

    fn publish(&self, path: &str, _: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        announce(Topic::FileName, RelPath::new(path).name());
    }

    /// A header also sees what was included before it, by the file being resolved.
    fn sees(&self, r: &mut Resolver, from: FileId, other: FileId) -> bool {
        included(r, r.file).contains(&other) || included(r, from).contains(&other)
    }

    fn definitions_of(&self, r: &mut Resolver, declaration: DefRef) -> Vec<DefRef> {
        if !r.def(declaration).flags.declaration {
            return vec![declaration];
        }
        let mut definitions = namesakes(r, declaration);
        definitions
            .retain(|&def| !r.def(def).flags.declaration && r.def(def).kind != SymbolKind::Macro);
        if definitions.len() > 1 || r.parent_of(declaration).is_some() {
            definitions.retain(|&def| r.take_the_same(declaration, def));
        }
        let is_one_file = |all: &[DefRef]| {
            all.first().is_some_and(|first| all.iter().all(|def| def.file == first.file))
        };
        if !is_one_file(&definitions) {
            let header = RelPath::new(r.path(declaration.file)).stem();
            definitions.retain(|&def| RelPath::new(r.path(def.file)).stem() == header);
        }
        if is_one_file(&definitions) { definitions } else { vec![declaration] }
    }
}

/// `file` and everything that it includes, at any depth.
fn included(r: &mut Resolver, file: FileId) -> Rc<FxHashSet<FileId>> {
    if let Some(known) = r.included.get(&file) {
        return known.clone();
    }
    let (mut all, mut pending) = (FxHashSet::from_iter([file]), vec![file]);
    while let Some(file) = pending.pop() {
        let facts = r.facts(file);
        for include in r.bindings(file, ScopeId::FILE, INCLUDES) {
            if let Expr::Module(specifier) = facts[include.target]
                && let Ty::Scope(header, ..) = r.module(file, &facts[specifier])
                && all.insert(header)
            {
                pending.push(header);
            }
        }
    }
    r.included.entry(file).or_insert(Rc::new(all)).clone()
}

/// Everything that the linker would give the same name as `declaration`.
fn namesakes(r: &mut Resolver, declaration: DefRef) -> Vec<DefRef> {
    let (file, name) = (declaration.file, r.name_of(declaration));
    let facts = r.facts(file);
    let home = r.home_of(declaration);
    let package = home.and_then(|scope| facts[scope].package).map(|package| &facts[package]);
    let mut found = match (package, home) {
        (_, Some(scope)) if r.def(declaration).flags.file_local => defs_in(r, file, scope, name),
        (Some(package), _) => r.package_defs(package, name),
        _ => Vec::new(),
    };
    // `void Owner::name() {}`
    let Some(owner) = r.parent_of(declaration) else { return found };
    let owner_name = r.name_of(owner).rsplit("::").next().unwrap_or_default();
    for (extension, target) in r.extensions_named(owner_name, false) {
        let is_for_owner = match target {
            Ty::Instance(class, _) => class == owner,
            Ty::Package(namespace, _) => Some(&*namespace) == package,
            _ => false,
        };
        if let Some(body) = r.def(extension).body.filter(|_| is_for_owner) {
            found.extend(defs_in(r, extension.file, body, name));
        }
    }
    found
}

fn defs_in(r: &mut Resolver, file: FileId, scope: ScopeId, name: &str) -> Vec<DefRef> {
    let targets =
        r.bindings(file, scope, name).iter().map(|binding| &r.facts(file)[binding.target]);
    targets
        .filter_map(
            |target| if let Expr::Def(id) = *target { Some(DefRef { file, id }) } else { None },
        )
        .collect()
}
