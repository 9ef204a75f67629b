//! Rust: the module tree, and the crates of a workspace.

use graphflow_syntax::facts::{Expr, ScopeId};
use graphflow_syntax::{Dependency, Manifest};

use super::kit::*;

pub(super) struct Rust;

/// Ends a cycle of `#[path]` modules.
const MAX_MODULE_DEPTH: usize = 64;

impl Rules for Rust {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            one_namespace: false,
            separate_fields: true,
            extensions: true,
            overloading: Overloading::ByTrait,
            subscript: "index",
            iteration: &["into_iter", "next"],
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("rust.rs")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let file = match specifier {
            "crate" => Some(crate_root(r, from)),
            "super" => return parent_module(r, from),
            _ => match specifier.strip_prefix("::") {
                Some(name) => return external_crate(r, from, name).or_else(|| Ty::Foreign("")),
                None => {
                    let usual = module_files(r.path(from), specifier)
                        .iter()
                        .find_map(|path| r.file_at(path));
                    usual.or_else(|| {
                        is_declared_root(r, from).then_some(())?;
                        sibling_files(r.path(from), specifier)
                            .iter()
                            .find_map(|path| r.file_at(path))
                    })
                }
            },
        };
        file.map_or(Ty::Missing, |file| r.exports(file))
    }

    fn submodule<'p>(&self, r: &mut Resolver<'p>, module: &Ty<'p>, name: &'p str) -> Ty<'p> {
        match *module {
            Ty::Scope(file, ScopeId::FILE, _) if name == "super" => parent_module(r, file),
            Ty::Scope(file, ..) if name == "super" => r.exports(file),
            _ => Ty::Missing,
        }
    }

    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        match name.strip_suffix('!') {
            Some(bare) => crate_macro(r, from, name, bare),
            None if want == Namespace::Type && !name.starts_with(char::is_uppercase) => {
                external_crate(r, from, name)
            }
            None => Ty::Missing,
        }
    }

    fn publish(&self, path: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        for binding in &facts.bindings {
            match facts[binding.target] {
                Expr::Module(specifier) if facts[specifier].starts_with("./") => {
                    module_files(path, &facts[specifier])
                        .iter()
                        .for_each(|child| announce(Topic::Parent, child));
                    sibling_files(path, &facts[specifier])
                        .iter()
                        .for_each(|child| announce(Topic::FileName, child));
                }
                _ if facts[binding.name].ends_with('!') => {
                    announce(Topic::Macro, &facts[binding.name])
                }
                _ => {}
            }
        }
    }
}

/// Where the file of a `mod` declared in `path` can be.
fn module_files(path: &str, module: &str) -> Vec<String> {
    let folder = RelPath::new(path).folder();
    if module.ends_with(".rs") {
        return RelPath::new(folder).join(module).into_iter().collect();
    }
    let below = path.trim_end_matches(".rs");
    let is_target = matches!(RelPath::new(folder).name(), "bin" | "tests" | "examples" | "benches")
        || RelPath::new(path).stem() == "build";
    let folders = match RelPath::new(path).stem() {
        "lib" | "main" | "mod" => vec![folder],
        _ if is_target => vec![below, folder],
        _ => vec![below],
    };
    let places = folders.into_iter().filter_map(|folder| RelPath::new(folder).join(module));
    places.flat_map(|place| [format!("{place}.rs"), format!("{place}/mod.rs")]).collect()
}

/// Where it can be if `path` is the root of a crate, though its name does not show that.
fn sibling_files(path: &str, module: &str) -> Vec<String> {
    let mut files = module_files(
        &RelPath::new(RelPath::new(path).folder()).join("lib.rs").unwrap_or_default(),
        module,
    );
    files.retain(|file| !module_files(path, module).contains(file));
    files
}

fn is_declared_root(r: &mut Resolver, file: FileId) -> bool {
    let Some(manifest) = r.nearest_manifest(file, &["Cargo.toml"]) else { return false };
    let Some(Manifest::Cargo { root, roots, .. }) = r.manifest(manifest) else { return false };
    let folder = RelPath::new(RelPath::new(r.path(manifest)).folder());
    roots.iter().chain([root]).any(|root| folder.join(root).as_deref() == Some(r.path(file)))
}

fn parent_file(r: &mut Resolver, file: FileId) -> Option<FileId> {
    let path = r.path(file);
    r.publishers(Topic::Parent, path).into_iter().find(|&parent| parent != file).or_else(|| {
        r.publishers(Topic::FileName, path)
            .into_iter()
            .find(|&parent| parent != file && is_declared_root(r, parent))
    })
}

/// The module that declares `file`, which may be an inline one.
fn parent_module<'p>(r: &mut Resolver<'p>, file: FileId) -> Ty<'p> {
    let Some(parent) = parent_file(r, file) else { return Ty::Missing };
    let (own, outer) =
        (r.path(file).trim_end_matches(".rs"), r.path(parent).trim_end_matches(".rs"));
    let own_folder = RelPath::new(own.trim_end_matches("/mod")).folder();
    let inline = [outer, RelPath::new(outer).folder()]
        .iter()
        .find_map(|base| own_folder.strip_prefix(base))
        .unwrap_or_default();
    let whole = r.exports(parent);
    let inner =
        inline.split('/').filter(|name| !name.is_empty()).fold(whole.clone(), |module, name| {
            let named = r.member(&module, name, Namespace::Type);
            r.value_of(named)
        });
    if matches!(inner, Ty::Scope(..)) { inner } else { whole }
}

fn crate_root(r: &mut Resolver, file: FileId) -> FileId {
    std::iter::successors(Some(file), |&file| parent_file(r, file))
        .take(MAX_MODULE_DEPTH)
        .last()
        .unwrap_or(file)
}

fn external_crate<'p>(r: &mut Resolver<'p>, from: FileId, name: &str) -> Ty<'p> {
    if matches!(name, "std" | "core" | "alloc") {
        return Ty::Standard;
    }
    library_root(r, from, name).map_or(Ty::Missing, |root| r.exports(root))
}

/// The root file of the crate that `from` calls `name`: its package's own, or a dependency's.
fn library_root(r: &mut Resolver, from: FileId, name: &str) -> Option<FileId> {
    let own = r.nearest_manifest(from, &["Cargo.toml"])?;
    let Manifest::Cargo { library, dependencies, .. } = r.manifest(own)? else { return None };
    let manifest = match dependencies.iter().find(|dependency| dependency.used_as == name) {
        _ if library.as_deref() == Some(name) => own,
        Some(dependency) => manifest_of(r, own, dependency)?,
        // A library can be named apart from its package.
        None => {
            let named = r.publishers(Topic::Library, &format!("lib:{name}"));
            let dependencies = dependencies
                .iter()
                .filter(|one| !named.is_empty() && one.used_as == one.package.replace('-', "_"));
            dependencies
                .filter_map(|dependency| manifest_of(r, own, dependency))
                .find(|manifest| named.contains(manifest))?
        }
    };
    let Manifest::Cargo { root, .. } = r.manifest(manifest)? else { return None };
    r.file_at(&RelPath::new(RelPath::new(r.path(manifest)).folder()).join(root)?)
}

/// The package that a dependency of the manifest `own` is. One from a registry can only be in
/// another repository, unless it is patched.
fn manifest_of<'p>(
    r: &mut Resolver<'p>,
    own: FileId,
    mut dependency: &'p Dependency,
) -> Option<FileId> {
    let mut base = RelPath::new(r.path(own)).folder();
    for folder in r.folders_around(own) {
        let outer = r.file_at(&RelPath::new(folder).join("Cargo.toml")?);
        let Some(Manifest::Cargo { shared, .. }) = outer.and_then(|outer| r.manifest(outer)) else {
            continue;
        };
        for one in shared {
            let is_patch = !dependency.is_inherited
                && dependency.path.is_none()
                && one.path.is_some()
                && one.package == dependency.package;
            if is_patch || (dependency.is_inherited && one.used_as == dependency.used_as) {
                (dependency, base) = (one, folder);
            }
        }
    }
    let at_path = dependency
        .path
        .as_ref()
        .and_then(|path| RelPath::new(base).join(&format!("{path}/Cargo.toml")));
    at_path.and_then(|path| r.file_at(&path)).or_else(|| {
        let mut others = r.publishers(Topic::Library, &dependency.package).into_iter();
        others
            .find(|&manifest| r.repository(manifest) != r.repository(own) && r.is_shipped(manifest))
    })
}

/// A `macro_rules!` from another file of the crate, unless the name is imported from outside.
fn crate_macro<'p>(r: &mut Resolver<'p>, from: FileId, name: &'p str, bare: &'p str) -> Ty<'p> {
    let mut files = r.publishers(Topic::Macro, name);
    if files.is_empty()
        || matches!(r.scope_member(from, ScopeId::FILE, bare, Namespace::Value), Ty::Foreign(_))
    {
        return Ty::Missing;
    }
    let root = crate_root(r, from);
    files.retain(|&file| crate_root(r, file) == root);
    match files[..] {
        [file] => r.bound(file, ScopeId::FILE, name, Namespace::Call),
        [] => Ty::Missing,
        _ => Ty::Unknown,
    }
}
