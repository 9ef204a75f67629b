//! Python: packages, relative imports and `src` layouts.

use graphflow_syntax::facts::{LISTED, ScopeId};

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
    fn habits(&'static self) -> &'static Habits {
        &Habits {
            constructor: "__init__",
            subscript: "__getitem__",
            iteration: &["__iter__"],
            ..Habits::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("python.pyi")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let dotted = specifier.trim_start_matches('.');
        let (path, relative) = (r.path(from), dotted.replace('.', "/"));
        if let Some(up) = (specifier.len() - dotted.len()).checked_sub(1) {
            let place = ancestors(path).nth(up).and_then(|folder| join(folder, &relative));
            return place.map_or(Ty::Missing, |place| module_at(r, from, &place));
        }
        if STANDARD.contains(&dotted) || path.is_empty() {
            return Ty::Standard;
        }
        let top = dotted.split('.').next().unwrap_or(dotted);
        let roots = roots(r, path, top);
        let holds = |r: &mut Resolver<'p>, root: &str, place: &str| {
            join(root, place).map_or(Ty::Missing, |place| module_at(r, from, &place))
        };
        // As in Python, a real package anywhere wins over a bare folder of that name.
        if let Some(root) = roots.iter().find(|root| matches!(holds(r, root, top), Ty::Scope(..))) {
            return holds(r, root, &relative);
        }
        let mut in_bare_folders = roots.iter().map(|root| holds(r, root, &relative));
        in_bare_folders.find(Ty::is_known).unwrap_or(Ty::Foreign(""))
    }

    fn submodule<'p>(&self, r: &mut Resolver<'p>, module: &Ty<'p>, name: &'p str) -> Ty<'p> {
        let folder = match module {
            Ty::Scope(file, ..) if stem(r.path(*file)) == "__init__" => folder_of(r.path(*file)),
            Ty::Package(folder, _) => folder,
            _ => return Ty::Missing,
        };
        join(folder, name).map_or(Ty::Missing, |place| module_at(r, r.file, &place))
    }

    fn publish(&self, path: &str, _: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        ancestors(path).for_each(|folder| announce(Topic::Parent, folder));
        if file_name(path) == "__init__.py" {
            announce(Topic::Library, file_name(folder_of(path)));
        }
    }

    fn lets_glob_see(&self, r: &mut Resolver, module: FileId, name: &str) -> bool {
        let mut lists =
            |name: &str| !r.bindings(module, ScopeId::FILE, &format!("{LISTED}{name}")).is_empty();
        // `*` stands for names that the module computes.
        lists(name) || (!name.starts_with('_') && (!lists("") || lists("*")))
    }
}

fn module_at<'p>(r: &mut Resolver<'p>, from: FileId, place: &str) -> Ty<'p> {
    let endings = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
    match endings
        .iter()
        .find_map(|ending| r.file_at(format!("{place}{ending}").trim_start_matches('/')))
    {
        Some(file) => r.exports(file),
        None if r.publishers(Topic::Parent, place).is_empty() => Ty::Missing,
        None => Ty::Package(place.into(), from),
    }
}

fn is_package(r: &mut Resolver, folder: &str) -> bool {
    join(folder, "__init__.py").is_some_and(|init| r.file_at(&init).is_some())
}

/// The folders that can be on the module path of the file at `path`, nearest first.
fn roots(r: &mut Resolver, path: &str, top: &str) -> Vec<String> {
    let mut roots = Vec::new();
    for folder in ancestors(path).filter(|folder| folder.is_empty() || !is_package(r, folder)) {
        roots.extend(["", "src", "lib"].iter().filter_map(|layout| join(folder, layout)));
    }
    // Another project of a monorepo, which its manifest shows to be installable.
    let mut projects = r.publishers(Topic::Library, top);
    projects.retain(|&init| {
        let root = folder_of(folder_of(r.path(init)));
        let project = if matches!(file_name(root), "src" | "lib") { folder_of(root) } else { root };
        let mut manifests = ["pyproject.toml", "setup.py", "setup.cfg"]
            .iter()
            .filter_map(|name| join(project, name));
        manifests.any(|manifest| r.file_at(&manifest).is_some())
    });
    if let [init] = projects[..] {
        roots.push(folder_of(folder_of(r.path(init))).to_owned());
    }
    roots
}
