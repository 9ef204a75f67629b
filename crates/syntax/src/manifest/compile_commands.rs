//! `compile_commands.json`: the include path of each C or C++ source.

use graphflow_graph::RelPath;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Manifest;

/// Paths are those of the machine that wrote it, without their leading `/`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CompileCommands {
    /// Ordered by their stems, each with the position of its include path.
    sources: Vec<(String, usize)>,
    include_paths: Vec<Vec<String>>,
}

impl CompileCommands {
    /// The folders inside the root that the source at `path` is compiled with. A header gets those
    /// of the source beside it.
    pub fn include_path(&self, path: &str) -> Vec<&str> {
        let (stem, ending) =
            (RelPath::new(path).stem(), format!("/{}", RelPath::new(path).without_extension()));
        let start = self.sources.partition_point(|(source, _)| RelPath::new(source).stem() < stem);
        let namesakes = self.sources[start..]
            .iter()
            .take_while(|(source, _)| RelPath::new(source).stem() == stem);
        let matches = namesakes.filter_map(|(source, at)| {
            Some((RelPath::new(source).without_extension().strip_suffix(&ending)?, at))
        });
        let Some((root, &at)) = matches.min_by_key(|(root, _)| root.len()) else {
            return Vec::new();
        };
        let inside =
            self.include_paths[at].iter().filter(|folder| RelPath::new(folder).is_within(root));
        inside.map(|folder| folder[root.len()..].trim_start_matches('/')).collect()
    }
}

#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    #[serde(default)]
    command: String,
    #[serde(default)]
    arguments: Vec<String>,
}

pub(super) fn read(text: &str) -> Result<Manifest, String> {
    let entries: Vec<Entry> = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let (mut all, mut positions) = (CompileCommands::default(), FxHashMap::default());
    for Entry { directory, file, command, mut arguments } in entries {
        let absolute = |path: &str| {
            let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
            RelPath::new("").join(
                format!("{}/{path}", if is_absolute { "" } else { &directory })
                    .trim_start_matches('/'),
            )
        };
        // A backslash in a path of Windows is no escape.
        let command = if directory.starts_with('/') { command } else { command.replace('\\', "/") };
        arguments.extend(shlex::split(&command).unwrap_or_default());
        let folders = arguments.iter().enumerate().filter_map(|(at, argument)| {
            let folder = ["-I", "/I", "-isystem", "-iquote"]
                .iter()
                .find_map(|flag| argument.strip_prefix(flag))?;
            absolute(if folder.is_empty() { arguments.get(at + 1)? } else { folder })
        });
        let at = *positions.entry(Vec::from_iter(folders)).or_insert_with_key(
            |folders: &Vec<String>| {
                all.include_paths.push(folders.clone());
                all.include_paths.len() - 1
            },
        );
        all.sources.extend(absolute(&file).map(|file| (file, at)));
    }
    all.sources.sort_by(|(a, _), (b, _)| RelPath::new(a).stem().cmp(RelPath::new(b).stem()));
    Ok(Manifest::CompileCommands(all))
}
