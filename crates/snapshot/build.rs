//! Lays the `o200k_base` vocabulary out as tables that `src/tokens.rs` reads in place.

use std::error::Error;
use std::path::PathBuf;

use regex_automata::dfa::{StartKind, dense};

/// Without the special tokens.
const TOKENS: u32 = 199_998;
const SLOTS: usize = 1 << 19;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let vocabulary = tiktoken_rs::o200k_base()?;
    let (mut bytes, mut starts, mut slots) = (Vec::new(), vec![0], vec![0; SLOTS]);
    for rank in 0..TOKENS {
        let token = vocabulary.decode_bytes(&[rank])?;
        let mut slot = (xxhash_rust::xxh3::xxh3_64(&token) % SLOTS as u64) as usize;
        while slots[slot] != 0 {
            slot = (slot + 1) % SLOTS;
        }
        slots[slot] = rank + 1;
        bytes.extend(token);
        starts.push(u32::try_from(bytes.len())?);
    }
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    let packed = |numbers: Vec<u32>| Vec::from_iter(numbers.into_iter().flat_map(u32::to_le_bytes));
    for (name, table) in [
        ("word", word_automaton()?),
        ("bytes", bytes),
        ("starts", packed(starts)),
        ("slots", packed(slots)),
    ] {
        std::fs::write(folder.join(name), table)?;
    }
    Ok(())
}

/// Compiling it would be a tenth of a command's time.
fn word_automaton() -> Result<Vec<u8>, Box<dyn Error>> {
    let (lead, upper, lower) =
        (r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]");
    let ending = "(?i:'s|'t|'re|'ve|'m|'ll|'d)?";
    let others = r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+";
    let pattern = format!("{lead}{upper}*{lower}+{ending}|{lead}{upper}+{lower}*{ending}|{others}");
    let config = dense::Config::new().start_kind(StartKind::Anchored);
    let (bytes, padding) =
        dense::Builder::new().configure(config).build(&pattern)?.to_bytes_little_endian();
    Ok(bytes[padding..].to_vec())
}
