//! 1.0's ids, and the anchors that they stand for.

use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_snapshot::{Error, Result, Snapshot};

pub fn of_file(path: &str) -> String {
    format!("file:{path}")
}

pub fn of_module(path: &str) -> String {
    format!("module:{}", stem(path))
}

/// `name` has its owners, so that namesakes in one file stay apart.
pub fn of_symbol(path: &str, name: &str) -> String {
    format!("symbol:{path}:{}", hash(name))
}

pub(crate) fn stem(path: &str) -> &str {
    let split = path.rsplit_once('.').filter(|(rest, extension)| {
        !extension.contains('/') && !rest.is_empty() && !rest.ends_with('/')
    });
    split.map_or(path, |(rest, _)| rest)
}

fn hash(name: &str) -> String {
    format!(
        "{:x}",
        name.encode_utf16()
            .fold(0_u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
    )
}

/// An id that is none of 1.0's is taken for an anchor already.
pub fn anchor_of(snapshot: &Snapshot, id: &str) -> Result<String> {
    let unknown = || Error::UnknownAnchor(graphflow_text::shorten(id, 200));
    match id.split_once(':') {
        Some(("file", path)) => Ok(path.to_owned()),
        Some(("module", wanted)) => snapshot
            .catalog
            .files
            .iter()
            .find(|file| stem(&file.path) == wanted)
            .map(|file| file.path.clone())
            .ok_or_else(unknown),
        Some(("symbol", rest)) => {
            let (path, wanted) = rest.rsplit_once(':').ok_or_else(unknown)?;
            let Anchored::Lines(file, _) = anchor::resolve(snapshot, path)? else {
                return Err(unknown());
            };
            let symbols = snapshot.symbols(file.id)?;
            let by_owners = symbols.iter().find(|symbol| {
                anchor::fragment(snapshot, symbol).is_ok_and(|name| hash(&name) == wanted)
            });
            let found =
                by_owners.or_else(|| symbols.iter().find(|symbol| hash(&symbol.name) == wanted));
            anchor::of_symbol(snapshot, found.ok_or_else(unknown)?)
        }
        _ => Ok(id.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_hash_wraps_and_counts_utf16_units() {
        assert_eq!(["ab", "computeTotal", "𝒳"].map(super::hash), ["c21", "8d7bed4d", "1b0b1e"]);
    }
}
