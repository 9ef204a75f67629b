//! Derives the index's format from the code that fills it, so no change can forget to bump it.

use std::error::Error;

const INPUTS: [&str; 8] = [
    "../graph/src",
    "../secrets/src",
    "../text/src",
    "../syntax/src",
    "../resolve/src",
    "../store/src",
    "src",
    "../../Cargo.lock",
];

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
    // Positive, and never the 0 of an empty database.
    let format = (hasher.digest() as i32 & i32::MAX) | 1;
    std::fs::write(
        std::path::Path::new(&std::env::var("OUT_DIR")?).join("format"),
        format.to_string(),
    )?;
    Ok(())
}
