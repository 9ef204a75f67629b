//! Finds a file's bindings by their scope and name, which is what the resolver does most.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Facts;
use crate::facts::{Binding, ScopeId};

/// The range of each name's bindings. It is made at the first search, once the facts are final.
#[derive(Debug, Clone, Default)]
pub struct BindingIndex(OnceLock<HashTable<[u32; 2]>>);

/// It says nothing that the bindings do not.
impl PartialEq for BindingIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl BindingIndex {
    pub(crate) fn find<'f>(&self, facts: &'f Facts, scope: ScopeId, name: &str) -> &'f [Binding] {
        let key = |&[start, _]: &[u32; 2]| {
            let first = &facts.bindings[start as usize];
            (first.scope, &facts[first.name])
        };
        let table = self.0.get_or_init(|| {
            let hash = |range: &[u32; 2]| FxBuildHasher.hash_one(key(range));
            let (mut table, mut start) = (HashTable::with_capacity(facts.bindings.len()), 0);
            for same in facts.bindings.chunk_by(|a, b| (a.scope, a.name) == (b.scope, b.name)) {
                let range = [start, start + same.len() as u32];
                table.insert_unique(hash(&range), range, hash);
                start = range[1];
            }
            table
        });
        let found =
            table.find(FxBuildHasher.hash_one((scope, name)), |range| key(range) == (scope, name));
        found.map_or(&[], |&[start, end]| &facts.bindings[start as usize..end as usize])
    }
}
