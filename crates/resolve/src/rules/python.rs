//! Python: packages, relative imports and `src` layouts.

use std::sync::LazyLock;

use graphflow_syntax::Manifest;
use graphflow_syntax::facts::{LISTED, ScopeId};
use rustc_hash::FxHashSet;

use super::kit::*;

pub(super) struct Python;

/// Modules whose names the prelude describes.
const STANDARD: [&str; 7] = [
    "typing",
    "typing_extensions",
    "collections",
    "collections.abc",
    "builtins",
    "contextlib",
    "copy",
];

impl Rules for Python {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            publishes_exports: true,
            constructor: "__init__",
            subscript: "__getitem__",
            iteration: &["__iter__"],
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("python.pyi")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let dotted = specifier.trim_start_matches('.');
        let (path, relative) = (r.path(from), dotted.replace('.', "/"));
        if let Some(up) = (specifier.len() - dotted.len()).checked_sub(1) {
            let place = RelPath::new(path)
                .ancestors()
                .nth(up)
                .and_then(|folder| RelPath::new(folder).join(&relative));
            return place.map_or(Ty::Missing, |place| module_at(r, from, &place));
        }
        if STANDARD.contains(&dotted) || path.is_empty() {
            return Ty::Standard;
        }
        let top = dotted.split('.').next().unwrap_or(dotted);
        let own = roots(r, from, top);
        let found = search(r, from, &own, top, &relative).or_else(|| {
            let others = roots_in_other_repositories(r, from, top);
            search(r, from, &others, top, &relative)
        });
        found.unwrap_or(Ty::Foreign(""))
    }

    fn submodule<'p>(&self, r: &mut Resolver<'p>, module: &Ty<'p>, name: &'p str) -> Ty<'p> {
        let folder = match module {
            Ty::Scope(file, ..) if RelPath::new(r.path(*file)).stem() == "__init__" => {
                RelPath::new(r.path(*file)).folder()
            }
            Ty::Package(folder, _) => folder,
            _ => return Ty::Missing,
        };
        let Some(place) = RelPath::new(folder).join(name) else { return Ty::Missing };
        match module_at(r, r.file, &place) {
            Ty::Missing if matches!(module, Ty::Package(..)) => {
                in_other_portion(r, &place).unwrap_or(Ty::Missing)
            }
            found => found,
        }
    }

    fn publish(&self, path: &str, _: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        RelPath::new(path).ancestors().for_each(|folder| announce(Topic::Parent, folder));
        if RelPath::new(path).name() == "__init__.py" {
            announce(Topic::Library, RelPath::new(RelPath::new(path).folder()).name());
        }
    }

    fn lets_glob_see(&self, r: &mut Resolver, module: FileId, name: &str) -> bool {
        let mut lists =
            |name: &str| !r.bindings(module, ScopeId::FILE, &format!("{LISTED}{name}")).is_empty();
        // `*` stands for names that the module computes.
        lists(name) || (!name.starts_with('_') && (!lists("") || lists("*")))
    }
}

/// The module at `relative`, whose first part is `top`.
fn search<'p>(
    r: &mut Resolver<'p>,
    from: FileId,
    roots: &[String],
    top: &str,
    relative: &str,
) -> Option<Ty<'p>> {
    let holds = |r: &mut Resolver<'p>, root: &str, place: &str| {
        RelPath::new(root).join(place).map_or(Ty::Missing, |place| module_at(r, from, &place))
    };
    // As in Python, a real package anywhere wins over a bare folder of that name.
    match roots.iter().find(|root| matches!(holds(r, root, top), Ty::Scope(..))) {
        Some(root) => Some(holds(r, root, relative)),
        None => roots.iter().map(|root| holds(r, root, relative)).find(Ty::is_known),
    }
}

fn module_at<'p>(r: &mut Resolver<'p>, from: FileId, place: &str) -> Ty<'p> {
    let endings = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
    match endings
        .iter()
        .find_map(|ending| r.file_at(format!("{place}{ending}").trim_start_matches('/')))
    {
        Some(file) => r.exports(file),
        None if !r.is_published(Topic::Parent, place) => Ty::Missing,
        None => Ty::Package(place.into(), from),
    }
}

/// A namespace package can go on in another repository.
fn in_other_portion<'p>(r: &mut Resolver<'p>, place: &str) -> Option<Ty<'p>> {
    let inside = &place[r.repository_at(place).len()..];
    let relative = inside.rsplit_once("src/").map_or(inside, |(_, relative)| relative);
    let top = relative.split('/').next()?;
    let others = roots_in_other_repositories(r, r.file, top);
    search(r, r.file, &others, top, relative)
}

fn is_package(r: &mut Resolver, folder: &str) -> bool {
    RelPath::new(folder).join("__init__.py").is_some_and(|init| r.file_at(&init).is_some())
}

fn layouts(folder: &str) -> impl Iterator<Item = String> {
    ["", "src", "lib"].into_iter().filter_map(move |layout| RelPath::new(folder).join(layout))
}

/// Python looks there before it looks at anything that is installed.
fn is_in_standard_library(top: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        include_str!("../preludes/python-modules.txt").split_whitespace().collect()
    });
    NAMES.contains(top)
}

/// The folders that can be on the module path of `from`, nearest first.
fn roots(r: &mut Resolver, from: FileId, top: &str) -> Vec<String> {
    let mut roots = Vec::new();
    let outermost = r.repository(from).trim_end_matches('/');
    for folder in
        r.folders_around(from).filter(|folder| *folder == outermost || !is_package(r, folder))
    {
        roots.extend(layouts(folder));
    }
    let (declared, others): (Vec<_>, Vec<_>) = declared_roots(r, from)
        .into_iter()
        .partition(|(project, _)| RelPath::new(r.path(from)).is_within(project));
    roots.extend(declared.into_iter().map(|(_, root)| root));
    if is_in_standard_library(top) {
        return roots;
    }
    // Another project of a monorepo, which its manifest shows to be installable.
    let mut projects = r.publishers(Topic::Library, top);
    projects.retain(|&init| {
        let root = RelPath::new(RelPath::new(r.path(init)).folder()).folder();
        let project = if matches!(RelPath::new(root).name(), "src" | "lib") {
            RelPath::new(root).folder()
        } else {
            root
        };
        let mut manifests = ["pyproject.toml", "setup.py", "setup.cfg"]
            .iter()
            .filter_map(|name| RelPath::new(project).join(name));
        r.repository(init) == r.repository(from)
            && (others.iter().any(|(_, declared)| declared == root)
                || manifests.any(|manifest| r.file_at(&manifest).is_some()))
    });
    // A fixture only borrows the name of an installed package.
    projects.retain(|&init| r.is_shipped(init) || !r.is_shipped(from));
    if let [init] = projects[..] {
        roots.push(RelPath::new(RelPath::new(r.path(init)).folder()).folder().to_owned());
    }
    roots
}

/// The folders that manifests name as holding packages, each after its project's.
fn declared_roots<'p>(r: &mut Resolver<'p>, from: FileId) -> Vec<(&'p str, String)> {
    let mut all = Vec::new();
    for file in r.publishers(Topic::Folder, "") {
        if let (Some(Manifest::Python { roots, .. }), true) =
            (r.manifest(file), r.repository(file) == r.repository(from))
        {
            let project = RelPath::new(r.path(file)).folder();
            all.extend(
                roots.iter().filter_map(|root| Some((project, RelPath::new(project).join(root)?))),
            );
        }
    }
    all
}

/// Those of the projects that the repository of `from` depends on, or that are named after `top`.
fn roots_in_other_repositories(r: &mut Resolver, from: FileId, top: &str) -> Vec<String> {
    if r.repository(from).is_empty() || is_in_standard_library(top) {
        return Vec::new();
    }
    let (mut dependencies, mut projects) = (Vec::new(), Vec::new());
    for file in r.publishers(Topic::Library, "") {
        match r.manifest(file) {
            Some(Manifest::Python { words, .. }) if r.repository(file) == r.repository(from) => {
                dependencies.push(words)
            }
            Some(Manifest::Python { name: Some(name), roots, .. }) if r.is_shipped(file) => {
                projects.push((name, RelPath::new(r.path(file)).folder(), roots))
            }
            _ => {}
        }
    }
    let is_listed =
        |word: &String| dependencies.iter().any(|words| words.binary_search(word).is_ok());
    projects.retain(|(name, folder, _)| {
        let folder = Manifest::for_pip(RelPath::new(folder).name());
        // A dependency by path or by URL gives the folder's name.
        [*name, &folder].contains(&&Manifest::for_pip(top))
            || is_listed(name)
            || is_listed(&format!("/{folder}"))
    });
    projects
        .into_iter()
        .flat_map(|(_, folder, roots)| {
            layouts(folder).chain(roots.iter().filter_map(|root| RelPath::new(folder).join(root)))
        })
        .collect()
}
