//! Decides whether one file or folder belongs to the project.

use std::ffi::{OsStr, OsString};
use std::fs::{FileType, Metadata};
use std::path::{Path, PathBuf};

use graphflow_files::IGNORES_CASE;
use graphflow_git::Repository;
use graphflow_graph::{COMPILE_COMMANDS, RelPath};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::rules::{Notes, Rules};
use super::{Entry, INTERNAL};
use crate::stamp::Stamp;
use crate::{MAX_FILE_BYTES, Options, Reason, skip};

/// The names that [`PathFilter::enter`] looks for.
pub(super) const TELLING_NAMES: [&str; 4] = [".git", ".gitignore", "pyvenv.cfg", "CACHEDIR.TAG"];

pub(super) struct Folder {
    pub place: PathBuf,
    /// Empty for the root, otherwise ending in `/`.
    pub prefix: String,
    pub has_gitignore: bool,
    rules: Rules,
    is_forced: bool,
}

impl Folder {
    pub fn root(place: &Path, rules: Rules) -> Folder {
        Folder {
            place: place.to_owned(),
            prefix: String::new(),
            rules,
            is_forced: false,
            has_gitignore: false,
        }
    }
}

pub(super) enum Verdict {
    File(Entry),
    Folder(Folder),
    Skip(String, Reason),
}

pub(super) struct PathFilter {
    options: Options,
    /// The root's, or else each member's.
    patterns: Vec<Patterns>,
    own_files: Vec<PathBuf>,
}

struct Patterns {
    /// As a folder's.
    prefix: String,
    include: Gitignore,
    exclude: Gitignore,
    spelled_includes: Vec<String>,
}

impl Default for PathFilter {
    fn default() -> Self {
        PathFilter::new(&Options::default(), Vec::new(), &mut Notes::default())
    }
}

impl PathFilter {
    pub fn new(options: &Options, mut own_files: Vec<PathBuf>, notes: &mut Notes) -> PathFilter {
        let mut compile = |prefix: &str, include: &[String], exclude: &[String]| {
            let spelled_includes = include.to_vec();
            let folder = options.root.join(prefix);
            let include = patterns_of(&folder, include, false, |error| {
                notes.warnings.push(format!("config pattern ignored: {error}"))
            });
            let exclude = patterns_of(&folder, exclude, IGNORES_CASE, |error| {
                notes.failures.push(format!("graphPolicy.exclude: {error}"))
            });
            Patterns { prefix: prefix.to_owned(), include, exclude, spelled_includes }
        };
        let patterns = match &options.members[..] {
            [] => vec![compile("", &options.include, &options.exclude)],
            members => members
                .iter()
                .map(|member| compile(&member.prefix, &member.include, &member.exclude))
                .collect(),
        };
        own_files.retain(|file| file.starts_with(&options.root));
        PathFilter { options: options.clone(), patterns, own_files }
    }

    /// `None` if it is in no member.
    fn patterns_in(&self, folder: &Folder) -> Option<&Patterns> {
        self.patterns.iter().find(|patterns| folder.prefix.starts_with(&patterns.prefix))
    }

    /// Checks a folder by the names in it, and loads its ignore rules.
    pub fn enter(
        &self,
        folder: &mut Folder,
        names: &[OsString],
        notes: &mut Notes,
    ) -> Result<(), Reason> {
        let [has_git, has_gitignore, is_environment, is_cache] =
            TELLING_NAMES.map(|name| names.iter().any(|own| own == name));
        let place = &folder.place;
        let Some(patterns) = self.patterns_in(folder) else { return Ok(()) };
        if folder.prefix == patterns.prefix && !folder.prefix.is_empty() {
            folder.rules = Rules::above(place, notes);
        } else if !folder.prefix.is_empty() {
            let is_wanted = || {
                folder.is_forced
                    || patterns.lead_into(&folder.prefix)
                    || folder.rules.is_tracked(place)
            };
            if let Some(repository) = has_git.then(|| Repository::at(place)).flatten() {
                // A submodule is tracked. Outside git, the root is a folder of repositories.
                if (folder.rules.in_work_tree() || repository.is_linked_worktree()) && !is_wanted()
                {
                    return Err(Reason::OtherRepository);
                }
                folder.rules = Rules::of(repository, notes);
            } else if is_environment
                || is_cache
                || place.ends_with("node_modules")
                || place.ends_with("__pycache__")
            {
                if !is_wanted() {
                    return Err(Reason::Dependencies);
                }
                folder.rules.inside_ignored = true;
            }
        }
        folder.has_gitignore = has_gitignore;
        if has_gitignore {
            folder.rules.add_gitignore(place, &mut notes.warnings);
        }
        Ok(())
    }

    /// `None` for what is not even listed as skipped.
    pub fn consider(
        &self,
        folder: &Folder,
        name: &OsStr,
        kind: FileType,
        metadata: impl FnOnce() -> std::io::Result<Metadata>,
    ) -> Option<Verdict> {
        let (place, is_folder) = (folder.place.join(name), kind.is_dir());
        let is_own = |own: &PathBuf| own.as_os_str() == place.as_os_str();
        if INTERNAL.iter().any(|internal| name == *internal) || self.own_files.iter().any(is_own) {
            return None;
        }
        let path =
            [&*folder.prefix, &*name.to_string_lossy(), if is_folder { "/" } else { "" }].concat();
        let Some(patterns) = self.patterns_in(folder) else {
            let is_on_the_way =
                is_folder && self.patterns.iter().any(|member| member.prefix.starts_with(&path));
            return is_on_the_way.then(|| {
                Verdict::Folder(Folder {
                    place,
                    prefix: path,
                    rules: Rules::default(),
                    is_forced: false,
                    has_gitignore: false,
                })
            });
        };
        let included = patterns.include.matched(&place, is_folder);
        let is_forced = included.is_ignore() || (folder.is_forced && included.is_none());
        let is_ignored = folder.rules.ignores(&place, is_folder);
        // A build writes its commands at the top of a folder that git ignores.
        let has_commands = || {
            name == COMPILE_COMMANDS
                || (is_folder
                    && !folder.rules.inside_ignored
                    && place.join(COMPILE_COMMANDS).is_file())
        };
        let is_wanted = || {
            is_forced
                || folder.rules.is_tracked(&place)
                || (is_folder && patterns.lead_into(&path))
                || has_commands()
        };
        let reason = if name.to_str().is_none_or(|name| name.contains(char::is_control)) {
            Reason::BadName
        } else if patterns.exclude.matched(&place, is_folder).is_ignore() {
            Reason::Excluded
        } else if is_ignored && !is_wanted() {
            Reason::Ignored
        } else if is_folder {
            let rules = folder.rules.clone().inside(is_ignored);
            return Some(Verdict::Folder(Folder {
                place,
                prefix: path,
                rules,
                is_forced,
                has_gitignore: false,
            }));
        } else {
            let admitted = self.admit(&path, kind, is_forced);
            match admitted.and_then(|()| {
                self.stamp(
                    metadata(),
                    is_forced || name == COMPILE_COMMANDS || path.ends_with(".ipynb"),
                )
            }) {
                Ok(stamp) => return Some(Verdict::File(Entry { path, stamp, is_forced })),
                Err(reason) => reason,
            }
        };
        Some(Verdict::Skip(path.replace(char::is_control, "\u{fffd}"), reason))
    }

    fn admit(&self, path: &str, kind: FileType, is_forced: bool) -> Result<(), Reason> {
        let endings = &self.options.extensions;
        let reason = match () {
            () if kind.is_symlink() => Some(Reason::Link),
            () if !kind.is_file() => Some(Reason::Special),
            () if skip::is_secret(RelPath::new(path).name()) => Some(Reason::Secret),
            () if is_forced => None,
            () if !endings.is_empty() && !endings.iter().any(|ending| path.ends_with(ending)) => {
                Some(Reason::Excluded)
            }
            () => skip::by_name(path),
        };
        reason.map_or(Ok(()), Err)
    }

    fn stamp(&self, metadata: std::io::Result<Metadata>, is_forced: bool) -> Result<Stamp, Reason> {
        let metadata = metadata.map_err(|_| Reason::Unreadable)?;
        let limit = if is_forced { MAX_FILE_BYTES } else { self.options.max_file_bytes };
        (metadata.len() <= limit).then(|| Stamp::of(&metadata, is_forced)).ok_or(Reason::TooLarge)
    }
}

fn patterns_of(
    folder: &Path,
    lines: &[String],
    ignores_case: bool,
    mut complain: impl FnMut(ignore::Error),
) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    builder.allow_unclosed_class(false);
    builder.case_insensitive(ignores_case).map(drop).unwrap_or_else(&mut complain);
    for line in lines.iter().flat_map(|line| graphflow_text::with_composed(line)) {
        // People write a path from the root with `./`, which matches nothing in an ignore file.
        let line = line.strip_prefix("./").map_or(line.clone(), |rest| format!("/{rest}"));
        builder.add_line(None, &line).map(drop).unwrap_or_else(&mut complain);
    }
    builder.build().map_err(complain).unwrap_or_else(|()| Gitignore::empty())
}

impl Patterns {
    /// Whether an include pattern spells out a path through this folder. `*.ts` alone does not.
    fn lead_into(&self, prefix: &str) -> bool {
        let prefix = &prefix[self.prefix.len()..];
        self.spelled_includes.iter().any(|pattern| {
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            let literal = pattern.split(['*', '?', '[', '{']).next().unwrap_or(pattern);
            literal.starts_with(prefix) || (literal.ends_with('/') && prefix.starts_with(literal))
        })
    }
}
