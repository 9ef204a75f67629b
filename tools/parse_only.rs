//! The floor under indexing, for `speed.py`: reads the files whose paths are on stdin, parses them
//! with the same grammars, allocator and cores, and prints how many nodes they have.

use graphflow_graph::Language;
use graphflow_syntax::Parser;
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<()> {
    let paths: Vec<String> = std::io::stdin().lines().collect::<Result<_, _>>()?;
    let counts =
        paths.par_iter().with_max_len(1).map_init(tree_sitter::Parser::new, |parser, path| {
            let bytes = std::fs::read(path)?;
            let tree = Parser::of(path, Language::of(path)).and_then(|language| {
                parser.set_language(&language.grammar?()).ok()?;
                parser.parse(&bytes, None)
            });
            Ok(tree.map_or(0, |tree| tree.root_node().descendant_count()))
        });
    println!("{}", counts.sum::<std::io::Result<usize>>()?);
    Ok(())
}
