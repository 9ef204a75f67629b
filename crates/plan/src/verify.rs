//! The project's own test command, narrowed to the tests that reach a change.

use std::collections::{BTreeMap, BTreeSet};

use graphflow_graph::{Family, Language, RelPath, Role};
use serde_json::Value;

use crate::ground::{AffectedFiles, is_runnable, reaching};
use crate::{Project, Result};

/// Of the tests that reach a change but need no edit, only the nearest files are run.
const MAX_REACHING_FILES: usize = 12;
/// With more files than this, all of a package's tests are run instead.
const MAX_NAMED_FILES: usize = 60;

/// Each is a line for a POSIX shell, or for splitting as one would.
pub(crate) fn commands(project: &Project, footprint: &AffectedFiles) -> Result<Vec<String>> {
    Ok([crate::type_check::commands(project, footprint.writes.keys()), tests(project, footprint)?]
        .concat())
}

fn tests(project: &Project, footprint: &AffectedFiles) -> Result<Vec<String>> {
    let catalog = &project.snapshot.catalog;
    let is_test = |path: &String| {
        let is_new_test = || path.to_lowercase().contains("test");
        is_runnable(path)
            && catalog.at(path).map_or_else(is_new_test, |file| file.role == Role::Test)
    };
    let mut reached = reaching(project.snapshot, &footprint.changed)?;
    reached.retain(|(_, path)| !is_sample(path));
    let nearest = reached.first().map_or(0, |(depth, _)| *depth);
    let reached =
        reached.into_iter().take(MAX_REACHING_FILES).filter(|(depth, _)| *depth <= nearest + 2);
    let written = footprint.writes.keys().filter(|path| is_test(path) && !is_sample(path)).cloned();
    let tests: BTreeSet<String> = reached.map(|(_, path)| path).chain(written).collect();
    if !project.test_command.is_empty() {
        let filled = project.test_command.iter().flat_map(|word| match word.as_str() {
            "{tests}" => tests.iter().map(|path| argument(path)).collect(),
            _ => vec![word.clone()],
        });
        return Ok(line(filled.collect()).into_iter().collect());
    }
    let mut suites: BTreeMap<(&str, String), (Suite, Vec<String>)> = BTreeMap::new();
    // Where no test is known to reach the change, any may.
    let is_narrowed = !tests.is_empty();
    for path in tests.iter().chain(footprint.writes.keys().filter(|_| !is_narrowed)) {
        let Some(suite) = Suite::of(project, path) else { continue };
        let inside = path[suite.folder.len()..].to_owned();
        let (_, files) =
            suites.entry((suite.manifest, suite.folder.clone())).or_insert((suite, Vec::new()));
        files.extend(is_narrowed.then_some(inside));
    }
    let mut commands = Vec::new();
    for (suite, mut files) in suites.into_values() {
        files.truncate(if files.len() > MAX_NAMED_FILES { 0 } else { MAX_NAMED_FILES });
        commands.extend(suite.command(&files).and_then(line));
    }
    let has_target = text(project, "Makefile").lines().any(|line| line.starts_with("test:"));
    let is_code = footprint.writes.keys().any(|path| family(path).is_some());
    commands.extend((commands.is_empty() && has_target && is_code).then(|| "make test".to_owned()));
    Ok(commands)
}

/// An example's tests belong to a project of its own.
fn is_sample(path: &str) -> bool {
    ["example/", "examples/", "samples/", "docs/"].iter().any(|top| path.starts_with(top))
}

pub(crate) fn line(words: Vec<String>) -> Option<String> {
    shlex::try_join(words.iter().map(String::as_str)).ok()
}

/// A file's name must never be read as an option.
pub(crate) fn argument(path: &str) -> String {
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() }
}

fn family(path: &str) -> Option<Family> {
    Language::of(path).family()
}

pub(crate) fn text(project: &Project, path: &str) -> String {
    let lines =
        project.snapshot.catalog.at(path).and_then(|file| project.snapshot.lines(file.id).ok());
    lines.map(|lines| lines.join("\n")).unwrap_or_default()
}

pub(crate) fn words(command: &str, rest: impl IntoIterator<Item = String>) -> Option<Vec<String>> {
    Some(command.split_whitespace().map(str::to_owned).chain(rest).collect())
}

fn stem(path: &str) -> String {
    RelPath::new(path).name().split('.').next().unwrap_or(path).to_owned()
}

/// The tests that one command runs.
struct Suite<'s> {
    project: &'s Project<'s>,
    family: Family,
    manifest: &'static str,
    /// Empty for the root, otherwise ending in `/`.
    folder: String,
}

impl<'s> Suite<'s> {
    fn of(project: &'s Project, path: &str) -> Option<Suite<'s>> {
        let family = family(path)?;
        let (manifests, is_nested): (&[&'static str], bool) = match family {
            Family::Script => (&["package.json"], true),
            Family::Rust => (&["Cargo.toml"], true),
            Family::Go => (&["go.mod"], true),
            Family::Jvm => {
                (&["pom.xml", "gradlew", "build.gradle", "build.gradle.kts", "build.sbt"], false)
            }
            Family::Swift => (&["Package.swift"], false),
            Family::Php => (&["composer.json"], false),
            Family::Python | Family::Ruby | Family::CSharp => (&[""], false),
            Family::Dart => (&["pubspec.yaml"], false),
            Family::Elixir => (&["mix.exs"], false),
            Family::Zig => (&["build.zig"], false),
            Family::Lua => (&[".busted"], false),
            Family::C | Family::Shell | Family::Sql | Family::Terraform => return None,
        };
        let inner = path.rmatch_indices('/').map(|(at, _)| &path[..=at]).filter(|_| is_nested);
        let suites = inner.chain([""]).flat_map(|folder| {
            manifests.iter().map(move |manifest| Suite {
                project,
                family,
                manifest,
                folder: folder.to_owned(),
            })
        });
        let is_there = |suite: &Suite| {
            suite.manifest.is_empty()
                || (project.has_file)(&format!("{}{}", suite.folder, suite.manifest))
        };
        suites.filter(is_there).find(|suite| family != Family::Script || suite.script().is_some())
    }

    fn has(&self, path: &str) -> bool {
        (self.project.has_file)(path)
    }

    /// `files` are relative to the suite's folder. With none, it runs them all.
    fn command(&self, files: &[String]) -> Option<Vec<String>> {
        let (paths, stems) =
            (files.iter().map(|path| argument(path)), files.iter().map(|path| stem(path)));
        let filter = |flag: &str, separator: &str, each: &str| {
            let names: Vec<String> = stems.clone().map(|stem| format!("{each}{stem}")).collect();
            (!files.is_empty()).then(|| format!("{flag}{}", names.join(separator)))
        };
        let elsewhere = |flag: &str, name: &str| {
            let place = [flag.to_owned(), argument(&format!("{}{name}", self.folder))];
            place.into_iter().filter(|_| !self.folder.is_empty())
        };
        match (self.family, self.manifest) {
            (Family::Python, _) => self.python(files),
            (Family::Script, _) => {
                let (tool, flag) = package_manager(self.project, &self.folder);
                let script = self.script()?;
                let last = script.rsplit(['&', ';']).next().unwrap_or_default().trim();
                let runs_files = ["vitest", "jest", "mocha", "ava", "tap", "bun"]
                    .iter()
                    .any(|runner| last.split(' ').any(|word| word == *runner));
                let takes_files = (runs_files || last.ends_with("--test"))
                    && !last.contains('*')
                    && !files.is_empty();
                let dashes = (tool == "npm").then(|| "--".to_owned());
                let narrowing = dashes.into_iter().chain(paths).filter(|_| takes_files);
                // `bun test` would pass over the script.
                words(
                    if tool == "bun" { "bun run" } else { tool },
                    elsewhere(flag, "").chain(["test".to_owned()]).chain(narrowing),
                )
            }
            (Family::Rust, _) => {
                let target = |path: &String| match path.split('/').collect::<Vec<_>>()[..] {
                    ["tests", file] => Some(format!("--test={}", stem(file))),
                    ["tests", folder, ..] => self
                        .has(&format!("{}tests/{folder}/main.rs", self.folder))
                        .then(|| format!("--test={folder}")),
                    ["src", ..] => {
                        self.has(&format!("{}src/lib.rs", self.folder)).then(|| "--lib".to_owned())
                    }
                    _ => None,
                };
                let targets: Option<BTreeSet<String>> = files.iter().map(target).collect();
                let targets = targets
                    .into_iter()
                    .flatten()
                    .flat_map(|target| target.split('=').map(str::to_owned).collect::<Vec<_>>());
                words("cargo test", elsewhere("--manifest-path", "Cargo.toml").chain(targets))
            }
            (Family::Go, _) => {
                let package = |path: &String| format!("./{}", RelPath::new(path).folder());
                let packages: BTreeSet<String> = files
                    .iter()
                    .map(package)
                    .chain(files.is_empty().then(|| "./...".to_owned()))
                    .collect();
                words("go", elsewhere("-C", "").chain(["test".to_owned()]).chain(packages))
            }
            (Family::Jvm, "pom.xml") => {
                let lenient = filter("", "", "")
                    .map(|_| "-Dsurefire.failIfNoSpecifiedTests=false".to_owned());
                words(
                    if self.has("mvnw") { "./mvnw test" } else { "mvn test" },
                    filter("-Dtest=", ",", "").into_iter().chain(lenient),
                )
            }
            (Family::Jvm, "build.sbt") => {
                words("sbt", [filter("testOnly ", " ", "*.").unwrap_or("test".to_owned())])
            }
            (Family::Dart, manifest) if text(self.project, manifest).contains("sdk: flutter") => {
                words("flutter test", paths)
            }
            (Family::Dart, _) => words("dart test", paths),
            (Family::Elixir, _) => words("mix test", paths),
            (Family::Zig, _) => words("zig build test", []),
            (Family::Lua, _) => words("busted", paths),
            (Family::Jvm, manifest) => {
                let named = stems.flat_map(|stem| ["--tests".to_owned(), stem]);
                words(if manifest == "gradlew" { "./gradlew test" } else { "gradle test" }, named)
            }
            (Family::CSharp, _) => {
                words("dotnet test", filter("--filter=", "|", "FullyQualifiedName~"))
            }
            (Family::Swift, _) => words("swift test", filter("--filter=", "|", "")),
            (Family::Php, _) => words("vendor/bin/phpunit", paths),
            (Family::Ruby, _) if self.has(".rspec") => words("bundle exec rspec", paths),
            (Family::Ruby, _) if self.has("Rakefile") => words(
                "bundle exec rake test",
                (!files.is_empty()).then(|| format!("TEST={{{}}}", files.join(","))),
            ),
            _ => None,
        }
    }

    fn script(&self) -> Option<String> {
        let manifest: Value =
            serde_json::from_str(&text(self.project, &format!("{}package.json", self.folder)))
                .ok()?;
        manifest["scripts"]["test"]
            .as_str()
            .filter(|script| !script.contains("no test specified"))
            .map(str::to_owned)
    }

    fn python(&self, files: &[String]) -> Option<Vec<String>> {
        let (project, catalog) = (self.project, &self.project.snapshot.catalog);
        let python = python(project);
        let is_test = |file: &&graphflow_store::FileRow| {
            file.language == Language::Python && file.role == Role::Test && is_runnable(&file.path)
        };
        let sample = files.first().or(catalog.files.iter().find(is_test).map(|file| &file.path))?;
        let names_pytest = ["pyproject.toml", "setup.cfg", "tox.ini"]
            .iter()
            .any(|path| text(project, path).contains("pytest"))
            || self.has("pytest.ini")
            || !catalog.with_stem("conftest").is_empty();
        let modules = |below: &'static str| {
            files.iter().filter_map(move |path| {
                Some(argument(&path.strip_prefix(below)?.strip_suffix(".py")?.replace('/', ".")))
            })
        };
        let paths = files.iter().map(|path| argument(path));
        match () {
            () if names_pytest => words(&format!("{python} -m pytest"), paths),
            () if self.has("tests/runtests.py") => {
                words(&format!("{python} tests/runtests.py"), modules("tests/"))
            }
            () if self.has("manage.py") => words(&format!("{python} manage.py test"), modules("")),
            () if text(project, sample).contains("unittest") => {
                words(&format!("{python} -m unittest"), paths)
            }
            () => words(&format!("{python} -m pytest"), paths),
        }
    }
}

/// The project's package manager, by the nearest lock file or `packageManager`, and its flag for a folder.
pub(crate) fn package_manager(project: &Project, folder: &str) -> (&'static str, &'static str) {
    let managers = [
        ("bun", "--cwd", "bun.lock bun.lockb"),
        ("pnpm", "--dir", "pnpm-lock.yaml"),
        ("yarn", "--cwd", "yarn.lock"),
        ("npm", "--prefix", "package-lock.json"),
    ];
    let found = RelPath::new(folder).ancestors().find_map(|folder| {
        let inside = |name: &str| RelPath::new(folder).join(name).unwrap_or_default();
        let manifest: Value =
            serde_json::from_str(&text(project, &inside("package.json"))).unwrap_or_default();
        let named = managers.iter().find(|(tool, ..)| {
            manifest["packageManager"]
                .as_str()
                .is_some_and(|name| name.split('@').next() == Some(tool))
        });
        named.or(managers
            .iter()
            .find(|(.., locks)| locks.split(' ').any(|lock| (project.has_file)(&inside(lock)))))
    });
    found.map_or(("npm", "--prefix"), |&(tool, flag, _)| (tool, flag))
}

pub(crate) fn python(project: &Project) -> &'static str {
    let pythons = [
        ("uv.lock", "uv run python"),
        ("poetry.lock", "poetry run python"),
        (
            ".venv/pyvenv.cfg",
            if cfg!(windows) { ".venv/Scripts/python" } else { ".venv/bin/python" },
        ),
    ];
    let usual = if cfg!(windows) { "python" } else { "python3" };
    pythons
        .into_iter()
        .find(|(sign, _)| (project.has_file)(sign))
        .map_or(usual, |(_, python)| python)
}
