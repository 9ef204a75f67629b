//! Derives the index's format from the code that fills it, so no change can forget to bump it.

use std::error::Error;

const INPUTS: [&str; 7] = [
    "../graph/src",
    "../secrets/src",
    "../text/src",
    "../syntax/src",
    "../resolve/src",
    "../store/src",
    "src",
];

/// The libraries whose version can change what is stored, by the start of their names.
const LIBRARIES: [&str; 8] = [
    "tree-sitter",
    "rust-stemmers",
    "unicode-normalization",
    "encoding_rs",
    "leakguard",
    "postcard",
    "xxhash-rust",
    "rustc-hash",
];
const LOCK_FILE: &str = "../../Cargo.lock";

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    for input in INPUTS {
        println!("cargo::rerun-if-changed={input}");
        let mut walk = ignore::WalkBuilder::new(input);
        for entry in walk.standard_filters(false).sort_by_file_name(Ord::cmp).build() {
            let path = entry?.into_path();
            if path.is_file() {
                hasher.update(&std::fs::read(path)?);
            }
        }
    }
    println!("cargo::rerun-if-changed={LOCK_FILE}");
    let lock = std::fs::read_to_string(LOCK_FILE)?;
    for (name, version) in lock.lines().zip(lock.lines().skip(1)) {
        let name = name.strip_prefix("name = \"").unwrap_or_default();
        if LIBRARIES.iter().any(|library| name.starts_with(library)) {
            hasher.update(format!("{name} {version}").as_bytes());
        }
    }
    // Positive, and never the 0 of an empty database.
    let format = (hasher.digest() as i32 & i32::MAX) | 1;
    std::fs::write(
        std::path::Path::new(&std::env::var("OUT_DIR")?).join("format"),
        format.to_string(),
    )?;
    Ok(())
}
