//! Drops the expressions, scopes and names that nothing leads to: most of them.

use crate::Facts;
use crate::facts::{Expr, ExprId, NameId, Part, Scope, ScopeId};

pub(super) fn compact(mut facts: Facts) -> Facts {
    compact_exprs(&mut facts);
    compact_scopes(&mut facts);
    compact_names(&mut facts);
    let mut bindings = std::mem::take(&mut facts.bindings);
    bindings.sort_by_key(|binding| (binding.scope, &facts[binding.name]));
    facts.bindings = bindings;
    facts
}

fn compact_exprs(facts: &mut Facts) {
    let mut old = std::mem::take(&mut facts.exprs);
    let mut new_ids: Vec<Option<ExprId>> = vec![None; old.len()];
    let mut kept = vec![Expr::Unknown];
    let mut keep = |id: &mut ExprId, kept: &mut Vec<Expr>| {
        *id = *new_ids[id.index()].get_or_insert_with(|| {
            match std::mem::take(&mut old[id.index()]) {
                Expr::Unknown => ExprId::UNKNOWN,
                expr => {
                    kept.push(expr);
                    ExprId::new(kept.len() - 1)
                }
            }
        });
    };
    let of_defs = facts.defs.iter_mut().flat_map(|def| {
        std::iter::once(&mut def.value).chain(&mut def.bases).chain(&mut def.generics)
    });
    of_defs
        .chain(facts.scopes.iter_mut().flat_map(|scope| &mut scope.globs))
        .chain(facts.bindings.iter_mut().map(|binding| &mut binding.target))
        .chain(facts.uses.iter_mut().flat_map(|used| [&mut used.expr, &mut used.call]))
        .for_each(|root| keep(root, &mut kept));
    let mut next = 0;
    while next < kept.len() {
        let mut expr = std::mem::take(&mut kept[next]);
        expr.for_each_part(|part| {
            if let Part::Expr(id) = part {
                keep(id, &mut kept);
            }
        });
        kept[next] = expr;
        next += 1;
    }
    facts.exprs = kept;
}

fn compact_scopes(facts: &mut Facts) {
    let mut needed: Vec<bool> = (facts.scopes.iter())
        .map(|scope| {
            scope.parent.is_none() || *scope != Scope { parent: scope.parent, ..Scope::default() }
        })
        .collect();
    let values = facts.exprs.iter().filter_map(|expr| match expr {
        Expr::Scope(scope) => Some(*scope),
        _ => None,
    });
    values
        .chain(facts.bindings.iter().map(|binding| binding.scope))
        .chain(facts.defs.iter().filter_map(|def| def.body))
        .for_each(|scope| needed[scope.index()] = true);

    // A dropped scope stands for its nearest kept ancestor.
    let mut new_ids: Vec<ScopeId> = Vec::with_capacity(needed.len());
    for (mut scope, needed) in std::mem::take(&mut facts.scopes).into_iter().zip(needed) {
        scope.parent = scope.parent.map(|parent| new_ids[parent.index()]);
        new_ids.push(match scope.parent {
            Some(parent) if !needed => parent,
            _ => {
                facts.scopes.push(scope);
                ScopeId::new(facts.scopes.len() - 1)
            }
        });
    }
    let renumber = |scope: &mut ScopeId| *scope = new_ids[scope.index()];
    renumber(&mut facts.exports);
    facts.bindings.iter_mut().for_each(|binding| renumber(&mut binding.scope));
    facts.defs.iter_mut().filter_map(|def| def.body.as_mut()).for_each(renumber);
    for expr in &mut facts.exprs {
        expr.for_each_part(|part| {
            if let Part::Scope(scope) = part {
                renumber(scope);
            }
        });
    }
}

fn compact_names(facts: &mut Facts) {
    let mut old = std::mem::take(&mut facts.names);
    let mut new_ids: Vec<Option<NameId>> = vec![None; old.len()];
    let mut keep = |id: &mut NameId| {
        *id = *new_ids[id.index()].get_or_insert_with(|| {
            facts.names.push(std::mem::take(&mut old[id.index()]));
            NameId::new(facts.names.len() - 1)
        });
    };
    facts.defs.iter_mut().for_each(|def| keep(&mut def.name));
    facts.bindings.iter_mut().for_each(|binding| keep(&mut binding.name));
    facts.scopes.iter_mut().filter_map(|scope| scope.package.as_mut()).for_each(&mut keep);
    for expr in &mut facts.exprs {
        expr.for_each_part(|part| {
            if let Part::Name(name) = part {
                keep(name);
            }
        });
    }
}
