//! Turns each use in a file into edges, or records that its target is unknown.

use graphflow_graph::{Edge, EdgeKind, Family, FileId, NodeId, OpenUse, ProvenUse, SymbolKind};
use graphflow_syntax::facts::{DefId, Expr, IMPLIED, Use};

use graphflow_text::without_arity;

use rustc_hash::FxHashSet;

use crate::Resolution;
use crate::keys::Topic;
use crate::lookup::Namespace;
use crate::resolver::{PRELUDE, Resolver};

use crate::ty::{DefRef, Ty};

pub(crate) struct Collector<'p> {
    pub r: Resolver<'p>,
    found: Resolution,
}

pub(crate) fn collect(resolver: Resolver, proven: &[ProvenUse]) -> Resolution {
    let facts = resolver.facts(resolver.file);
    let mut collector = Collector { r: resolver, found: Resolution::default() };
    // Within a line, receivers go before their members, so a long chain never recurses deeply.
    let mut uses: Vec<&Use> = facts.uses.iter().rev().collect();
    uses.sort_by_key(|used| used.line);
    for used in uses {
        collector.r.start_use();
        match used.kind {
            EdgeKind::Imports => collector.import(used),
            _ => {
                let site = (used.line, collector.written(used));
                let rest = &proven[proven.partition_point(|one| (one.line, &*one.name) < site)..];
                collector.reference(
                    used,
                    &rest[..rest.partition_point(|one| (one.line, &*one.name) == site)],
                );
            }
        }
    }
    collector.add_unseen(proven);
    for id in facts.def_ids() {
        collector.r.start_use();
        collector.relatives(DefRef { file: collector.r.file, id });
    }
    let Collector { r, mut found } = collector;
    found.warnings = r.warnings;
    found.lookups = r.lookups.into_iter().collect();
    sort_unique(&mut found.edges);
    sort_unique(&mut found.unresolved_imports);
    sort_unique(&mut found.open_uses);
    sort_unique(&mut found.warnings);
    sort_unique(&mut found.lookups);
    found
}

fn sort_unique<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}

impl<'p> Collector<'p> {
    fn written(&self, used: &Use) -> &'p str {
        let facts = self.r.facts(self.r.file);
        let name = facts[used.expr].name().map_or("", |name| &facts[name]);
        // A Rust macro's symbol has no `!`, and a Ruby method's has.
        if self.r.family == Family::Rust {
            name.trim_end_matches('!')
        } else {
            without_arity(name).trim_start_matches(IMPLIED)
        }
    }

    fn source(&self, owner: Option<DefId>) -> NodeId {
        NodeId::new(self.r.file, self.r.facts(self.r.file).symbol_key(owner))
    }

    /// `None` for what is no symbol of the project.
    fn node(&mut self, def: DefRef) -> Option<NodeId> {
        let found = self.r.def(def);
        (def.file != PRELUDE && !found.flags.hidden).then(|| NodeId::new(def.file, found.key))
    }

    fn add(&mut self, source: NodeId, kind: EdgeKind, target: NodeId, used: &Use) {
        let (facts, name) = (self.r.facts(self.r.file), self.written(used).to_owned());
        let is_direct = matches!(facts[used.expr], Expr::Member { of, .. } | Expr::Path { of, .. } if matches!(facts[of], Expr::Super(_)));
        self.found.edges.push(Edge {
            source,
            target,
            kind,
            written_in: self.r.file,
            line: used.line,
            name,
            is_direct,
            origin: None,
        });
    }

    /// Relates two symbols, where no line of code says so.
    pub fn relate(&mut self, source: DefRef, kind: EdgeKind, target: DefRef) {
        if let (Some(source), Some(target)) = (self.node(source), self.node(target)) {
            self.found.edges.push(Edge {
                source,
                target,
                kind,
                written_in: self.r.file,
                line: 0,
                name: String::new(),
                is_direct: false,
                origin: None,
            });
        }
    }

    /// Notes that the types which give `interface` its `method` are found only when they are asked for.
    pub fn defer(&mut self, interface: DefRef, method: &str) {
        let kind = EdgeKind::Overrides;
        let source = self.node(interface);
        self.found.open_uses.extend(source.map(|source| OpenUse {
            source,
            kind,
            line: 0,
            name: method.to_owned(),
        }));
    }

    fn import(&mut self, used: &Use) {
        let (file, source) = (self.r.file, self.source(used.owner));
        let found =
            [Namespace::Type, Namespace::Value].map(|want| self.r.evaluate(file, used.expr, want));
        if found.iter().all(Ty::is_missing) {
            if let Expr::Module(_) = self.r.facts(file)[used.expr] {
                self.found.unresolved_imports.push((used.line, self.written(used).to_owned()));
                self.found.tally.unresolved_imports += 1;
            }
            if self.r.met_cycle {
                let warning =
                    format!("line {}: `{}` is imported in a cycle", used.line, self.written(used));
                self.r.warnings.push(warning);
            }
        }
        let mut files: Vec<FileId> = Vec::new();
        for target in found.iter().flat_map(Ty::alternatives) {
            match target {
                Ty::Scope(module, ..) => files.push(*module),
                Ty::Package(name, _) if self.r.semantics.imports_whole_packages => {
                    let package = self.r.publishers(Topic::Package, name).into_iter();
                    // Go compiles these only for the package's own tests.
                    files.extend(package.filter(|&file| !self.r.path(file).ends_with("_test.go")));
                }
                Ty::Named(def, _) => {
                    if let Some(target) = self.node(*def) {
                        self.add(source, EdgeKind::Imports, target, used);
                        files.push(def.file);
                    }
                }
                _ => {}
            }
        }
        for target in files.into_iter().filter(|&target| target != file && target != PRELUDE) {
            self.add(file.into(), EdgeKind::Imports, target.into(), used);
        }
    }

    /// Adds the proven uses that the file's own facts do not have, such as those in macros.
    fn add_unseen(&mut self, proven: &[ProvenUse]) {
        let (file, uses) = (self.r.file, &self.r.facts(self.r.file).uses);
        let seen = FxHashSet::from_iter(
            uses.iter().filter(|_| !proven.is_empty()).map(|used| (used.line, self.written(used))),
        );
        for ProvenUse { line, name, kind, owner, target } in
            proven.iter().filter(|one| !seen.contains(&(one.line, &*one.name)))
        {
            let def = target.as_ref().and_then(|(path, key)| self.r.symbol_at(path, *key));
            if let Some(target) = def.and_then(|def| self.node(def)) {
                let (source, name) = (NodeId::new(file, *owner), name.clone());
                self.found.edges.push(Edge {
                    source,
                    target,
                    kind: *kind,
                    written_in: file,
                    line: *line,
                    name,
                    is_direct: false,
                    origin: None,
                });
                self.found.tally.asserted_calls += u32::from(*kind == EdgeKind::Calls);
            }
        }
    }

    /// What a compiler says that `used` means. `None` if it says nothing that still holds.
    fn proven_targets(&mut self, used: &Use, proven: &[ProvenUse]) -> Option<Vec<DefRef>> {
        // A line can spell one name for several things.
        let is_call = used.kind == EdgeKind::Calls;
        let alike =
            Vec::from_iter(proven.iter().filter(|one| (one.kind == EdgeKind::Calls) == is_call));
        let meant = if alike.is_empty() { proven.iter().collect() } else { alike };
        (!meant.is_empty()).then_some(())?;
        meant
            .into_iter()
            .filter_map(|one| one.target.as_ref())
            .map(|(path, key)| self.r.symbol_at(path, *key))
            .collect()
    }

    fn reference(&mut self, used: &Use, proven: &[ProvenUse]) {
        let file = self.r.file;
        let (found, targets) = match self.proven_targets(used, proven) {
            Some(targets) => (Ty::Foreign(""), targets),
            None => {
                let found = self.r.evaluate(file, used.expr, Namespace::of(used));
                let targets = self.r.targets(&found, used.call);
                (found, targets)
            }
        };
        let source = self.subject(used);
        let mut is_asserted = false;
        for &def in &targets {
            let found = self.r.def(def);
            let is_later_macro =
                found.kind == SymbolKind::Macro && def.file == file && found.line > used.line;
            let Some(target) =
                self.node(def).filter(|_| !(is_later_macro && self.r.semantics.macros_follow_text))
            else {
                continue;
            };
            let kind = match (used.kind, found.kind) {
                (EdgeKind::Calls, SymbolKind::Variant) => EdgeKind::References,
                (EdgeKind::Calls, SymbolKind::TypeAlias | SymbolKind::Enum) if used.in_type => {
                    EdgeKind::References
                }
                (EdgeKind::Inherits, SymbolKind::Interface) if !self.is_interface(used.owner) => {
                    EdgeKind::Implements
                }
                (kind, _) => kind,
            };
            self.add(source, kind, target, used);
            is_asserted = true;
        }
        // Most operators work on numbers, so one that leads nowhere is no call.
        let facts = self.r.facts(file);
        let is_operator =
            facts[used.expr].name().is_some_and(|name| facts[name].starts_with(IMPLIED));
        if used.kind != EdgeKind::Calls || (is_operator && matches!(found, Ty::Foreign(_))) {
            return;
        }
        let is_outside = !targets.is_empty() || matches!(found, Ty::Foreign(_) | Ty::Standard);
        let tally = &mut self.found.tally;
        match (is_asserted, is_outside) {
            (true, _) => tally.asserted_calls += 1,
            (false, true) => tally.external_calls += 1,
            (false, false) => {
                tally.unknown_calls += 1;
                let name = self.written(used).to_owned();
                self.found.open_uses.push(OpenUse {
                    source,
                    kind: used.kind,
                    line: used.line,
                    name,
                });
            }
        }
    }

    fn is_interface(&self, def: Option<DefId>) -> bool {
        def.is_some_and(|def| self.r.facts(self.r.file)[def].kind == SymbolKind::Interface)
    }

    /// The symbol that a use is made by. In `impl Trait for Type`, the type implements the trait.
    fn subject(&mut self, used: &Use) -> NodeId {
        let is_base = matches!(used.kind, EdgeKind::Implements | EdgeKind::Inherits);
        let owner = used
            .owner
            .filter(|_| is_base)
            .map(|id| self.r.concrete(Ty::This(DefRef { file: self.r.file, id })));
        let extended = if let Some(Ty::Instance(def, _)) = owner { self.node(def) } else { None };
        extended.unwrap_or(self.source(used.owner))
    }
}
