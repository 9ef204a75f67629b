//! The modules that `build.zig` names, as far as it spells them out.

use std::sync::LazyLock;

use regex::Regex;

use super::{Manifest, pattern};

pub(super) fn read(text: &str) -> Option<Manifest> {
    static MODULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?:(\w+)\s*=\s*)?\w+\.(?:addModule\(\s*"([^"]+)"|createModule\()[^;]*?root_source_file[^";]*"([^"]+)""#,
        )
    });
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:addImport\(|\.name\s*=)\s*"([^"]+)"\s*,\s*(?:\.module\s*=\s*)?(\w+)"#)
    });
    let modules = Vec::from_iter(MODULE.captures_iter(text));
    let named =
        modules.iter().filter_map(|module| Some((module.get(2)?.as_str().to_owned(), module)));
    let imported = IMPORT.captures_iter(text).filter_map(|import| {
        let module = modules
            .iter()
            .find(|module| module.get(1).is_some_and(|variable| variable.as_str() == &import[2]))?;
        Some((import[1].to_owned(), module))
    });
    let all = Vec::from_iter(
        named.chain(imported).map(|(name, module)| (name, vec![module[3].to_owned()])),
    );
    (!all.is_empty()).then_some(Manifest::Aliases(all))
}
