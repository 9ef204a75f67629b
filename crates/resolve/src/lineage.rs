//! Gathers what gives a type its members: its own body, its extensions and its bases.

use std::rc::Rc;

use graphflow_graph::{Family, FileId, RelPath, SymbolKind};
use graphflow_syntax::facts::{ScopeId, extension_binding};

use crate::keys::Topic;
use crate::lookup::Namespace;
use crate::resolver::{PRELUDE, Resolver};
use crate::ty::{DefRef, Slot, Subst, Ty};

const MAX_LAYERS: usize = 128;

/// Everything that gives a type members, in the order that the language searches it.
#[derive(Default)]
pub(crate) struct Lineage<'p> {
    pub layers: Vec<Layer<'p>>,
    /// The signature that makes it callable, from a bound such as `Fn(A) -> B`.
    pub signature: Option<Ty<'p>>,
    /// Whether it has a base from outside the project, which may have any member.
    pub has_foreign_base: bool,
    /// The names of those bases, where they are known.
    pub foreign_bases: Vec<&'p str>,
}

#[derive(Clone)]
pub(crate) struct Layer<'p> {
    pub file: FileId,
    pub scope: ScopeId,
    /// The type that it belongs to. Its trait implementations rank together, after the rest.
    pub owner: DefRef,
    pub implements: bool,
    /// Whether it stands for a class with too many parts to list, which are then found by member.
    pub has_more_parts: bool,
    /// Its type parameters, in terms of those of the type whose lineage this is.
    pub subst: Subst<'p>,
    /// The type arguments that an extension is written for.
    pub only_for: Subst<'p>,
}

impl Layer<'_> {
    fn of(owner: DefRef, file: FileId, scope: ScopeId) -> Self {
        Layer {
            file,
            scope,
            owner,
            implements: false,
            has_more_parts: false,
            subst: Subst::default(),
            only_for: Subst::default(),
        }
    }
}

impl<'p> Resolver<'p> {
    pub fn lineage(&mut self, def: DefRef) -> Rc<Lineage<'p>> {
        if let Some(known) = self.lineages.get(&def) {
            return known.clone();
        }
        let own = self.def(def).body.map(|scope| Layer::of(def, def.file, scope));
        // Stands in while the bases are evaluated, which ends any cycle among them.
        let start = Rc::new(Lineage { layers: own.into_iter().collect(), ..Lineage::default() });
        self.lineages.insert(def, start.clone());
        let whole =
            self.bounded(|r| Rc::new(r.extend_lineage(def, start.layers.clone()))).unwrap_or(start);
        self.lineages.insert(def, whole.clone());
        whole
    }

    fn extend_lineage(&mut self, def: DefRef, layers: Vec<Layer<'p>>) -> Lineage<'p> {
        let mut lineage = Lineage { layers, ..Lineage::default() };
        let mut bases = self.bases(def);
        let (parts, has_more) = self.other_parts(def);
        lineage.layers.iter_mut().for_each(|own| own.has_more_parts = has_more);
        for part in parts {
            bases.extend(self.bases(part));
            lineage
                .layers
                .extend(self.def(part).body.map(|scope| Layer::of(def, part.file, scope)));
        }
        for (extension, target) in self.extensions(def) {
            let mut subst = Vec::new();
            for (slot, written) in target.entries() {
                if let (Slot::Parameter(own), Ty::Instance(theirs, _)) = (slot, written)
                    && self.def(*theirs).kind == SymbolKind::TypeParameter
                {
                    subst.push((Slot::Parameter(*theirs), Ty::Instance(*own, Subst::default())));
                }
            }
            let subst: Subst = subst.into_iter().collect();
            let implemented = self.bases(extension);
            bases.extend(implemented.iter().map(|base| base.with(&subst)));
            let (file, implements) = (extension.file, !implemented.is_empty());
            let layer = |scope| Layer {
                file,
                scope,
                owner: def,
                implements,
                has_more_parts: false,
                subst,
                only_for: target,
            };
            lineage.layers.extend(self.def(extension).body.map(layer));
        }
        lineage.layers.sort_by_key(|layer| layer.implements);
        for base in bases.iter().flat_map(Ty::alternatives) {
            self.inherit(&mut lineage, def, base);
        }
        lineage.layers.truncate(MAX_LAYERS);
        lineage
    }

    fn inherit(&mut self, lineage: &mut Lineage<'p>, def: DefRef, base: &Ty<'p>) {
        match base {
            Ty::Instance(base, subst) if *base != def => {
                let inherited = self.lineage(*base);
                lineage.has_foreign_base |= inherited.has_foreign_base || base.file == PRELUDE;
                lineage.foreign_bases.extend(inherited.foreign_bases.iter().take(MAX_LAYERS));
                lineage.signature = lineage
                    .signature
                    .take()
                    .or_else(|| Some(inherited.signature.as_ref()?.with(subst)));
                for layer in inherited.layers.iter().filter(|layer| layer.owner != def) {
                    // A base that two bases share comes after both, as in Python's method order.
                    lineage
                        .layers
                        .retain(|known| (known.file, known.scope) != (layer.file, layer.scope));
                    lineage.layers.push(Layer {
                        subst: layer.subst.map(|ty| ty.with(subst)).and(subst),
                        ..layer.clone()
                    });
                }
            }
            Ty::Scope(file, scope, subst) => {
                lineage.layers.push(Layer {
                    implements: true,
                    subst: subst.clone(),
                    ..Layer::of(def, *file, *scope)
                });
            }
            Ty::Type(instance) => self.inherit(lineage, def, instance),
            Ty::Function(..) => lineage.signature = Some(base.clone()),
            Ty::Foreign(name) => {
                lineage.has_foreign_base = true;
                lineage.foreign_bases.push(name);
            }
            // Such as an outside type with one of the project's for an argument.
            Ty::Unknown if self.is_cautious => lineage.has_foreign_base = true,
            _ => {}
        }
    }

    pub fn bases(&mut self, def: DefRef) -> Vec<Ty<'p>> {
        self.def(def).bases.iter().map(|&base| self.instance(def.file, base)).collect()
    }

    /// The extensions of `def`, each with the type arguments that it is written for.
    pub fn extensions(&mut self, def: DefRef) -> Vec<(DefRef, Subst<'p>)> {
        if !self.semantics.extensions || self.def(def).kind == SymbolKind::TypeParameter {
            return Vec::new();
        }
        let (mut names, mut found, mut next) = (vec![self.name_of(def)], Vec::new(), 0);
        while let Some(&name) = names.get(next) {
            next += 1;
            let mut files = self.extension_files(name);
            // Go declares a type's methods in its own package, and many packages have a `Server`.
            if self.family == Family::Go {
                let folder = RelPath::new(self.path(def.file)).folder();
                files.retain(|&file| RelPath::new(self.path(file)).folder() == folder);
            }
            if def.file == PRELUDE {
                files.insert(0, PRELUDE);
            }
            found.extend(self.extensions_in(files, name));
            if self.semantics.extends_outside_types && self.family != Family::C {
                for alias in self.aliases_of(name) {
                    names.extend((!names.contains(&alias)).then_some(alias));
                }
            }
        }
        let is_for_def = |(extension, target)| match target {
            Ty::Instance(target, subst) if target == def => Some((extension, subst)),
            _ => None,
        };
        found.into_iter().filter_map(is_for_def).collect()
    }

    /// The extensions of any type called `name`, each with its target.
    pub fn extensions_named(&mut self, name: &str) -> Vec<(DefRef, Ty<'p>)> {
        let files = self.extension_files(name);
        self.extensions_in(files, name)
    }

    fn extension_files(&mut self, name: &str) -> Vec<FileId> {
        let files = self.publishers(Topic::Extension, name);
        if self.semantics.extends_outside_types {
            self.within_reach(self.file, files)
        } else {
            files
        }
    }

    fn extensions_in(&mut self, files: Vec<FileId>, name: &str) -> Vec<(DefRef, Ty<'p>)> {
        let (binding, mut found) = (extension_binding(name), Vec::new());
        for file in files {
            for binding in self.bindings(file, ScopeId::FILE, &binding) {
                if let Ty::Named(extension, _) =
                    self.evaluate(file, binding.target, Namespace::Type)
                {
                    found.push((extension, self.concrete(Ty::This(extension))));
                }
            }
        }
        found
    }
}
