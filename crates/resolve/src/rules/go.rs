//! Go: `go.mod`, and interfaces that types satisfy without saying so.

use graphflow_graph::{EdgeKind, SymbolKind};
use graphflow_syntax::Manifest;
use graphflow_syntax::facts::{Expr, INCLUDES, PACKAGE_NAME, ScopeId};

use super::kit::*;
use crate::edges::Collector;
use crate::ty::Subst;

pub(super) struct Go;

/// With more, an interface is joined to other packages' types only when a question needs it.
const MAX_CANDIDATE_FILES: usize = 100;

impl Rules for Go {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            extensions: true,
            imports_whole_packages: true,
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("go.go")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let own = r.nearest_manifest(from, &["go.mod"]);
        let ends = specifier.match_indices('/').map(|(at, _)| at).chain([specifier.len()]);
        for end in ends.rev() {
            if let Some(module) = module_folder(r, from, own, &specifier[..end]) {
                return package_at(r, from, &module, specifier[end..].trim_start_matches('/'));
            }
        }
        let folder = own.map_or("", |own| RelPath::new(r.path(own)).folder());
        package_at(r, from, folder, &format!("vendor/{specifier}")).or_else(|| Ty::Foreign(""))
    }

    /// An imported package goes by the name that it declares, which its path need not show.
    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        _: Namespace,
    ) -> Ty<'p> {
        let folders = Vec::from_iter(
            r.publishers(Topic::FileName, name)
                .into_iter()
                .map(|file| RelPath::new(r.path(file)).folder()),
        );
        let imports =
            if folders.is_empty() { &[] } else { r.bindings(from, ScopeId::FILE, INCLUDES) };
        let mut packages =
            imports.iter().map(|import| r.evaluate(from, import.target, Namespace::Type));
        packages
            .find(
                |package| matches!(package, Ty::Package(path, _) if folders.contains(&&path[1..])),
            )
            .unwrap_or(Ty::Missing)
    }

    fn publish(&self, _: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        for def in facts.defs.iter().filter(|def| def.kind == SymbolKind::Method) {
            announce(Topic::Method, &facts[def.name]);
        }
        for declared in facts.bindings_of(ScopeId::FILE, PACKAGE_NAME) {
            facts[declared.target]
                .name()
                .into_iter()
                .for_each(|name| announce(Topic::FileName, &facts[name]));
        }
    }

    /// Test files are compiled with their package, but not the other way round.
    fn sees(&self, r: &mut Resolver, from: FileId, other: FileId) -> bool {
        r.path(from).ends_with("_test.go") || !r.path(other).ends_with("_test.go")
    }

    fn implicit_edges(&self, edges: &mut Collector, interface: DefRef) {
        if edges.r.def(interface).kind != SymbolKind::Interface {
            return;
        }
        let (name, mut files) = rarest_method(&mut edges.r, interface);
        // Joining each of many types to each of many interfaces would cost the product of the two.
        if files.len() > MAX_CANDIDATE_FILES {
            let folder = RelPath::new(edges.r.path(interface.file)).folder();
            files.retain(|&file| RelPath::new(edges.r.path(file)).folder() == folder);
            for method in methods(&mut edges.r, interface) {
                let name = edges.r.name_of(method);
                edges.defer(interface, name);
            }
        }
        for candidate in types_with(&mut edges.r, files, name) {
            for (own, method) in counterparts(&mut edges.r, candidate, interface) {
                edges.relate(candidate, EdgeKind::Implements, interface);
                if own != method {
                    edges.relate(own, EdgeKind::Overrides, method);
                }
            }
        }
    }
}

/// The folder of the module called `name`, for a file of the module `own`.
fn module_folder(
    r: &mut Resolver,
    from: FileId,
    own: Option<FileId>,
    name: &str,
) -> Option<String> {
    let folder = |r: &Resolver, manifest| RelPath::new(r.path(manifest)).folder().to_owned();
    if let Some((own, Some(Manifest::Go { module, replaced }))) =
        own.map(|own| (own, r.manifest(own)))
    {
        let place =
            replaced.iter().find(|(replaced, _)| replaced == name).map(|(_, place)| &**place);
        let place = place.or((module == name).then_some(""));
        if let Some(place) = place.and_then(|place| RelPath::new(&folder(r, own)).join(place))
            && r.file_at(&RelPath::new(&place).join("go.mod")?).is_some()
        {
            return Some(place);
        }
    }
    // A fixture only borrows the name of a published module.
    let mut manifests = r.libraries(from, name).into_iter();
    manifests
        .find(|&manifest| r.is_shipped(manifest) || own.is_none_or(|own| !r.is_shipped(own)))
        .map(|manifest| folder(r, manifest))
}

fn package_at<'p>(r: &mut Resolver<'p>, from: FileId, folder: &str, relative: &str) -> Ty<'p> {
    let package = RelPath::new(folder).join(relative).map(|folder| format!("/{folder}"));
    package
        .filter(|package| r.is_package(package))
        .map_or(Ty::Missing, |package| Ty::Package(package.into(), from))
}

/// The method of an interface that the fewest files declare, and those files.
fn rarest_method<'p>(r: &mut Resolver<'p>, interface: DefRef) -> (&'p str, Vec<FileId>) {
    let each = methods(r, interface).into_iter().map(|method| {
        let name = r.name_of(method);
        (name, r.publishers(Topic::Method, name))
    });
    each.min_by_key(|(_, files)| files.len()).unwrap_or_default()
}

pub(crate) fn candidates(r: &mut Resolver, interface: DefRef) -> Vec<DefRef> {
    let (name, files) = rarest_method(r, interface);
    types_with(r, files, name)
}

/// Each method of `ty` with the one of `interface` that it stands for. Empty unless it has them all.
pub(crate) fn counterparts(
    r: &mut Resolver,
    ty: DefRef,
    interface: DefRef,
) -> Vec<(DefRef, DefRef)> {
    r.start_use();
    let value = Ty::Instance(ty, Subst::default());
    let pairs = methods(r, interface).into_iter().map(|method| {
        let name = r.name_of(method);
        match r.member(&value, name, Namespace::Call) {
            Ty::Named(own, _) if has_same_signature(r, own, method) => Some((own, method)),
            _ => None,
        }
    });
    pairs.collect::<Option<_>>().unwrap_or_default()
}

/// The methods that an interface asks for, embedded ones too. If it embeds an outside interface,
/// one method of its own is too little to go by.
fn methods(r: &mut Resolver, interface: DefRef) -> Vec<DefRef> {
    let lineage = r.lineage(interface);
    let mut methods = Vec::new();
    for layer in &lineage.layers {
        for binding in r.all_bindings(layer.file, layer.scope) {
            if let Expr::Def(id) = r.facts(layer.file)[binding.target] {
                methods.push(DefRef { file: layer.file, id });
            }
        }
    }
    methods.truncate(if lineage.has_foreign_base && methods.len() < 2 { 0 } else { usize::MAX });
    methods
}

/// The types that declare a method called `name` in `files`.
fn types_with(r: &mut Resolver, files: Vec<FileId>, name: &str) -> Vec<DefRef> {
    let mut types = Vec::new();
    for file in files {
        for binding in r.bindings_anywhere(file, name) {
            let Expr::Def(id) = r.facts(file)[binding.target] else { continue };
            let extension = r
                .parent_of(DefRef { file, id })
                .filter(|&owner| r.def(owner).kind == SymbolKind::Extension);
            if let Some(Ty::Instance(def, _)) =
                extension.map(|extension| r.concrete(Ty::This(extension)))
            {
                types.push(def);
            }
        }
    }
    types
}

fn has_same_signature(r: &mut Resolver, a: DefRef, b: DefRef) -> bool {
    let [x, y] = [a, b].map(|def| r.call(&Ty::Named(def, Subst::default()), def.file, &[]));
    r.take_the_same(a, b) && r.are_alike(x, y)
}
