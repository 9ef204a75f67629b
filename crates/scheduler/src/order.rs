//! Puts things after what they depend on.

use rustc_hash::FxHashMap;

use crate::{Error, MAX_NODES, Result};

/// The positions of `nodes`, each after those that it depends on and otherwise as given.
///
/// Each is an id with the ids that it depends on. A repeated id, an unknown one or a cycle fails.
pub fn order<'n>(
    nodes: impl IntoIterator<Item = (&'n String, &'n Vec<String>)>,
) -> Result<Vec<usize>> {
    let nodes: Vec<_> = nodes.into_iter().collect();
    if nodes.len() > MAX_NODES {
        return Err(Error::TooManyNodes);
    }
    let mut positions = FxHashMap::default();
    if let Some((_, (id, _))) =
        nodes.iter().enumerate().find(|(at, (id, _))| positions.insert(*id, *at).is_some())
    {
        return Err(Error::DuplicateNode((*id).clone()));
    }
    let position =
        |id: &String| positions.get(id).copied().ok_or_else(|| Error::UnknownNode(id.clone()));
    let before = nodes.iter().map(|(_, ids)| ids.iter().map(position).collect());
    sorted(&before.collect::<Result<Vec<_>>>()?)
        .map_err(|cycle| Error::Cycle(cycle.into_iter().map(|at| nodes[at].0.clone()).collect()))
}

/// The same for positions. The error is a cycle, in which each waits for the next.
pub(crate) fn sorted(before: &[Vec<usize>]) -> std::result::Result<Vec<usize>, Vec<usize>> {
    let (mut ordered, mut is_placed) = (Vec::new(), vec![None; before.len()]);
    for start in 0..before.len() {
        // The path of a depth-first walk, with what each node on it has yet to visit.
        let mut path =
            Vec::from_iter(is_placed[start].is_none().then(|| (start, before[start].iter())));
        while let Some((at, rest)) = path.last_mut() {
            let (at, next) = (*at, rest.next());
            is_placed[at] = Some(next.is_none());
            let Some(&next) = next else {
                ordered.push(at);
                path.pop();
                continue;
            };
            match is_placed[next] {
                None => path.push((next, before[next].iter())),
                Some(true) => {}
                Some(false) => {
                    let cycle = path.iter().map(|(at, _)| *at).skip_while(|&at| at != next);
                    return Err(cycle.chain([next]).collect());
                }
            }
        }
    }
    Ok(ordered)
}
