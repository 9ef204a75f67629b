//! Git's ignore rules, and the config that decides where they are and how they match.

use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::{File, Source, path::interpolate};
use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;

/// The patterns of one ignore file.
pub struct IgnoreFile {
    /// They apply below it.
    folder: PathBuf,
    patterns: Search,
}

/// What a repository's config, with the user's and the system's, says about ignoring.
pub struct ExcludeConfig {
    pub excludes_file: Option<PathBuf>,
    pub case: Case,
    /// The files that it was, or would have been, read from.
    pub sources: Vec<PathBuf>,
}

impl IgnoreFile {
    /// `None` unless `file` is a regular file.
    pub fn read(folder: &Path, file: &Path, warnings: &mut Vec<String>) -> Option<IgnoreFile> {
        file.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
        let mut patterns = Search::default();
        let read = std::fs::read(file).and_then(|bytes| {
            let text = graphflow_text::decode(&bytes);
            let text =
                Vec::from_iter(text.lines().flat_map(graphflow_text::with_composed)).join("\n");
            patterns.add_patterns_buffer(text.as_bytes(), file, None, Default::default())
        });
        read.map_err(|error| warnings.push(format!("cannot read {}: {error}", file.display())))
            .ok()?;
        Some(IgnoreFile { folder: folder.to_owned(), patterns })
    }

    /// Whether its last matching pattern ignores `path`. `None` if none matches.
    pub fn ignores(&self, path: &Path, is_folder: bool, case: Case) -> Option<bool> {
        let relative = slashed(path.strip_prefix(&self.folder).ok()?);
        let found = self.patterns.pattern_matching_relative_path(
            relative[..].into(),
            Some(is_folder),
            case,
        );
        Some(!found?.pattern.is_negative())
    }
}

/// As git writes a path.
pub(crate) fn slashed(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    bytes.map(|&byte| if std::path::is_separator(byte.into()) { b'/' } else { byte }).collect()
}

impl ExcludeConfig {
    /// `branch` is the full name of the one that is checked out.
    pub fn read(
        top: &Path,
        git_folder: &Path,
        common: &Path,
        branch: Option<&str>,
    ) -> Result<ExcludeConfig, String> {
        let (home, mut variable) = (std::env::home_dir(), |name: &str| std::env::var_os(name));
        let outer = [Source::System, Source::Git, Source::User];
        let outer = outer
            .into_iter()
            .filter_map(|source| Some((source, source.storage_location(&mut variable)?)));
        let own = [
            (Source::Local, common.join("config")),
            (Source::Worktree, git_folder.join("config.worktree")),
        ];
        let files = Vec::from_iter(outer.chain(own));

        let paths = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let conditions = includes::conditional::Context {
            git_dir: Some(git_folder),
            branch_name: branch.and_then(|name| name.try_into().ok()),
        };
        let includes = includes::Options::follow(paths, conditions);
        let options = init::Options { includes, ignore_io_errors: true, ..Default::default() };
        let present = files.iter().filter(|(_, path)| path.is_file());
        let present = present.map(|(source, path)| Metadata::from(*source).at(path));
        // The parser's message could repeat a line that holds a token.
        let broken = |_| {
            format!(
                "git's config for {} cannot be read; `git config --list` shows why",
                top.display()
            )
        };
        let mut config =
            File::from_paths_metadata(present, options).map_err(broken)?.unwrap_or_default();
        if let Some(overrides) = File::from_env(options).map_err(broken)? {
            config.append(overrides).map_err(broken)?;
        }

        let mut sources = Vec::from_iter(files.into_iter().map(|(_, path)| path));
        for section in config.sections() {
            let Some(folder) = section.meta().path.as_deref().and_then(Path::parent) else {
                continue;
            };
            if section.header().name().to_ascii_lowercase().starts_with(b"include") {
                let included = section.values("path").into_iter().map(gix_config::Path::from);
                sources.extend(
                    included.filter_map(|path| Some(folder.join(path.interpolate(paths).ok()?))),
                );
            }
        }
        let xdg =
            variable("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let excludes_file = match config.path("core.excludesFile") {
            Some(path) => path.interpolate(paths).ok().map(|path| top.join(path)),
            None => xdg
                .or(home.as_ref().map(|home| home.join(".config")))
                .map(|folder| folder.join("git/ignore")),
        };
        let folds = config.boolean("core.ignoreCase").is_ok_and(|value| value == Some(true));
        Ok(ExcludeConfig {
            excludes_file,
            case: if folds { Case::Fold } else { Case::Sensitive },
            sources,
        })
    }
}
