//! What other files can see of one file, as fingerprints.

use std::hash::{Hash, Hasher};

use graphflow_graph::{Family, RelPath, SymbolKind};
use graphflow_syntax::facts::{DefId, Expr, ExprId, Part, ScopeId};
use graphflow_syntax::{Facts, Manifest};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use crate::keys::{Key, Topic};
use crate::{globs, parts, rules, units};

/// The keys under which other files can find this one without knowing its path.
pub fn published_keys(path: &str, facts: &Facts) -> Vec<Key> {
    let mut keys =
        facts.manifest.as_ref().map_or(Vec::new(), |manifest| manifest_keys(path, manifest));
    if let Some((family, rules)) = facts.language.family().zip(rules::of(facts.language)) {
        let key = |topic, name: &str| Key::published(family, topic, name);
        for scope in facts.scope_ids() {
            let Some(package) = facts[scope].package.map(|name| &facts[name]) else { continue };
            let outer = package.match_indices('.').map(|(end, _)| &package[..end]);
            keys.extend(outer.chain([package]).map(|name| key(Topic::Package, name)));
            let shared = facts
                .bindings_in(scope)
                .iter()
                .filter(|binding| shared_def(facts, binding.target).is_some());
            keys.extend(
                shared.map(|binding| key(Topic::Member, package).and(&facts[binding.name])),
            );
        }
        let extensions = facts.defs.iter().filter(|def| def.kind == SymbolKind::Extension);
        keys.extend(extensions.map(|def| key(Topic::Extension, &facts[def.name])));
        if rules.semantics().extends_outside_types && family != Family::C {
            keys.extend(
                facts
                    .defs
                    .iter()
                    .filter_map(|def| aliased(facts, def))
                    .map(|name| key(Topic::Alias, name)),
            );
        }
        parts::publish(path, facts, &mut |class, member| {
            keys.push(key(Topic::Part, class).and(member))
        });
        if rules.semantics().extends_outside_types {
            let members = facts.defs.iter().filter(|def| {
                def.parent.is_some_and(|parent| facts[parent].kind == SymbolKind::Extension)
            });
            keys.extend(
                members
                    .filter(|def| !def.flags.hidden)
                    .map(|def| key(Topic::Method, &facts[def.name])),
            );
        }
        if rules.semantics().publishes_exports {
            globs::publish(facts, &mut |topic, name| keys.push(key(topic, name)));
        }
        rules.publish(path, facts, &mut |topic, name| keys.push(key(topic, name)));
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn manifest_keys(path: &str, manifest: &Manifest) -> Vec<Key> {
    let library = |family, name: &str| Key::published(family, Topic::Library, name);
    let in_folder = |family, folder: &str| Key::published(family, Topic::Folder, folder);
    match manifest {
        Manifest::Npm { name: Some(name), .. } => vec![library(Family::Script, name)],
        Manifest::Aliases(_) => vec![in_folder(Family::Script, RelPath::new(path).folder())],
        Manifest::Cargo { package: Some(package), library: Some(name), .. } => {
            vec![library(Family::Rust, package), library(Family::Rust, &format!("lib:{name}"))]
        }
        Manifest::Go { module, .. } => vec![library(Family::Go, module)],
        Manifest::Python { roots, .. } => {
            let has_roots = (!roots.is_empty()).then(|| in_folder(Family::Python, ""));
            has_roots.into_iter().chain([library(Family::Python, "")]).collect()
        }
        Manifest::CompileCommands(_) => vec![in_folder(Family::C, "")],
        Manifest::Build { family, units } => {
            let names =
                units.iter().flat_map(|unit| &unit.names).map(|name| library(*family, name));
            names
                .chain([in_folder(*family, units::home(path)), in_folder(*family, units::ANYWHERE)])
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The name of the type that `def` is an alias of.
pub(crate) fn aliased<'f>(facts: &'f Facts, def: &graphflow_syntax::facts::Def) -> Option<&'f str> {
    let plain = if let Expr::Index { of, .. } = facts[def.value] { of } else { def.value };
    facts[plain].name().filter(|_| def.kind == SymbolKind::TypeAlias).map(|name| &facts[name])
}

/// The definition that `target` is, if the rest of its package can see it. An import it cannot.
pub(crate) fn shared_def(facts: &Facts, target: ExprId) -> Option<DefId> {
    match facts[target] {
        Expr::Def(def) if !facts[def].flags.file_local && !facts[def].flags.hidden => Some(def),
        _ => None,
    }
}

/// A fingerprint for each key that the file answers. Positions are no part of any.
#[derive(Debug, Default)]
pub struct Surface(FxHashMap<Key, u64>);

impl Surface {
    pub fn of(path: &str, facts: &Facts) -> Self {
        let (file, printer) = (Key::file(path), Fingerprinter::new(facts));
        let mut prints: FxHashMap<Key, u64> =
            published_keys(path, facts).into_iter().map(|key| (key, 0)).collect();
        let mut add = |key: Key, print: u64| {
            let sum = prints.entry(key).or_default();
            *sum = hash(&(*sum, print));
        };
        add(file, hash(&(&facts.manifest, facts.language, facts.exports)));
        for binding in &facts.bindings {
            let print = hash(&(
                &facts[binding.name],
                printer.scope(binding.scope),
                printer.exprs(&[binding.target]),
            ));
            add(file.and(&facts[binding.name]), print);
            add(file.names(), print);
        }
        for scope in facts.scope_ids().filter(|&scope| !facts[scope].globs.is_empty()) {
            add(file.globs(), hash(&(printer.scope(scope), printer.exprs(&facts[scope].globs))));
        }
        for def in &facts.defs {
            let parent = def.parent.map(|parent| facts[parent].key);
            let shape = (
                &facts[def.name],
                def.kind,
                def.flags,
                parent,
                def.body.map(|body| printer.scope(body)),
            );
            let exprs =
                [&[def.value][..], &def.bases, &def.generics].map(|roots| printer.exprs(roots));
            add(file.def(def.key), hash(&(shape, exprs)));
        }
        Surface(prints)
    }

    /// The keys that only one of the two has, or has another fingerprint for.
    pub fn changes<'s>(&'s self, other: &'s Surface) -> impl Iterator<Item = Key> + 's {
        let differing = self.0.iter().filter(|(key, print)| other.0.get(key) != Some(print));
        let added = other.0.keys().filter(|key| !self.0.contains_key(key));
        differing.map(|(key, _)| key).chain(added).copied()
    }
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Hashes parts of a file by what they mean, not by their ids, which any edit shifts.
struct Fingerprinter<'f> {
    facts: &'f Facts,
    scopes: Vec<u64>,
}

impl<'f> Fingerprinter<'f> {
    fn new(facts: &'f Facts) -> Self {
        let owners: FxHashMap<ScopeId, _> =
            facts.defs.iter().filter_map(|def| Some((def.body?, def.key))).collect();
        let mut scopes: Vec<u64> = Vec::new();
        let mut lookalikes: FxHashMap<u64, u32> = FxHashMap::default();
        for id in facts.scope_ids() {
            let scope = &facts[id];
            let parent = scope.parent.map(|parent| scopes[parent.index()]);
            let this = scope.implicit_this.map(|def| facts[def].key);
            let look =
                hash(&(parent, owners.get(&id), this, scope.package.map(|name| &facts[name])));
            let earlier = lookalikes.entry(look).or_default();
            *earlier += 1;
            scopes.push(hash(&(look, *earlier)));
        }
        Fingerprinter { facts, scopes }
    }

    fn scope(&self, scope: ScopeId) -> u64 {
        self.scopes[scope.index()]
    }

    fn exprs(&self, roots: &[ExprId]) -> u64 {
        let mut hasher = Xxh3Default::new();
        let mut order: FxHashMap<ExprId, usize> = FxHashMap::default();
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            let next = order.len();
            order.entry(id).or_insert(next).hash(&mut hasher);
            if order.len() == next {
                continue;
            }
            let mut shape = self.facts[id].clone();
            shape.for_each_part(|part| match part {
                Part::Expr(child) => pending.push(std::mem::take(child)),
                Part::Name(name) => self.facts[std::mem::take(name)].hash(&mut hasher),
                Part::Scope(scope) => self.scope(std::mem::take(scope)).hash(&mut hasher),
                Part::Def(def) => self.facts[std::mem::take(def)].key.hash(&mut hasher),
            });
            shape.hash(&mut hasher);
        }
        hasher.finish()
    }
}
