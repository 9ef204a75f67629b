//! The project's own type check or build, which finds most broken edits sooner than its tests do.

use std::collections::BTreeSet;

use graphflow_graph::{Family, Language, RelPath};
use serde_json::Value;

use crate::Project;
use crate::verify::{argument, line, package_manager, python, text, words};

pub(crate) fn commands<'p>(
    project: &Project,
    paths: impl Iterator<Item = &'p String>,
) -> Vec<String> {
    let nearest = |path: &String| {
        let family = Language::of(path).family()?;
        RelPath::new(path)
            .ancestors()
            .find_map(|folder| command_in(project, family, folder))
            .and_then(line)
    };
    let mut one_for_each_folder = BTreeSet::new();
    let paths = paths.filter(|path| {
        one_for_each_folder.insert((RelPath::new(path).folder(), RelPath::new(path).extension()))
    });
    BTreeSet::from_iter(paths.filter_map(nearest)).into_iter().collect()
}

fn command_in(project: &Project, family: Family, folder: &str) -> Option<Vec<String>> {
    let inside = |name: &str| RelPath::new(folder).join(name).unwrap_or_default();
    let (has, is_root) = (|name: &str| (project.has_file)(&inside(name)), folder.is_empty());
    let at = |flag: &str, name: &str| {
        Vec::from_iter([flag.to_owned(), argument(&inside(name))].into_iter().filter(|_| !is_root))
    };
    match family {
        Family::Script => {
            let manifest: Value =
                serde_json::from_str(&text(project, &inside("package.json"))).ok()?;
            let (tool, flag) = package_manager(project, &format!("{folder}/"));
            let checks_types = |name: &&str| {
                manifest["scripts"][*name].as_str().is_some_and(|script| {
                    *name != "check" && *name != "build"
                        || script.contains("tsc")
                        || script.contains("-check")
                })
            };
            let script = [
                "typecheck",
                "type-check",
                "check-types",
                "check:types",
                "test:types",
                "tsc",
                "check",
            ]
            .into_iter()
            .find(checks_types);
            let has_compiler = has("tsconfig.json")
                && ["devDependencies", "dependencies"]
                    .iter()
                    .any(|list| manifest[list]["typescript"].is_string());
            match (script.or(Some("build").filter(checks_types)), tool) {
                (Some(script), "bun") => {
                    words("bun run", at(flag, "").into_iter().chain([script.to_owned()]))
                }
                (Some(script), _) => words(
                    tool,
                    at(flag, "").into_iter().chain(["run".to_owned(), script.to_owned()]),
                ),
                (None, "bun") if has_compiler => words(
                    "bun run",
                    at(flag, "").into_iter().chain(["tsc", "--noEmit"].map(str::to_owned)),
                ),
                (None, "npm") if has_compiler => words(
                    tool,
                    at(flag, "")
                        .into_iter()
                        .chain(["exec", "--no", "--", "tsc", "--noEmit"].map(str::to_owned))
                        .chain(at("--project", "")),
                ),
                (None, _) if has_compiler => words(
                    tool,
                    at(flag, "").into_iter().chain(["exec", "tsc", "--noEmit"].map(str::to_owned)),
                ),
                _ => None,
            }
        }
        Family::Rust
            if has("Cargo.toml")
                && (is_root || !text(project, "Cargo.toml").contains("[workspace")) =>
        {
            words("cargo check --workspace --all-targets", at("--manifest-path", "Cargo.toml"))
        }
        Family::Go if has("go.mod") => words(
            "go",
            at("-C", "").into_iter().chain(
                ["build", "-o", if cfg!(windows) { "NUL" } else { "/dev/null" }, "./..."]
                    .map(str::to_owned),
            ),
        ),
        Family::Jvm if is_root && has("pom.xml") => {
            words(if has("mvnw") { "./mvnw test-compile" } else { "mvn test-compile" }, [])
        }
        Family::Jvm if is_root && (has("build.gradle") || has("build.gradle.kts")) => {
            words(if has("gradlew") { "./gradlew testClasses" } else { "gradle testClasses" }, [])
        }
        Family::Dart if is_root && has("pubspec.yaml") => words("dart analyze", []),
        Family::Elixir if is_root && has("mix.exs") => words("mix compile", []),
        Family::Swift if is_root && has("Package.swift") => words("swift build --build-tests", []),
        Family::CSharp
            if is_root
                && project.snapshot.catalog.files.iter().any(|file| {
                    file.folder().is_empty()
                        && ["sln", "slnx", "csproj"].contains(&file.rel_path().extension())
                }) =>
        {
            words("dotnet build", [])
        }
        Family::Python => {
            let (settings, python) = (text(project, &inside("pyproject.toml")), python(project));
            if settings.contains("[tool.mypy")
                || has("mypy.ini")
                || text(project, &inside("setup.cfg")).contains("[mypy]")
            {
                let names_files =
                    [&settings, &text(project, &inside("mypy.ini"))].iter().any(|text| {
                        text.lines()
                            .any(|line| line.starts_with("files") || line.starts_with("packages ="))
                    });
                let config = at(
                    "--config-file",
                    if has("mypy.ini") { "mypy.ini" } else { "pyproject.toml" },
                );
                words(
                    &format!("{python} -m mypy"),
                    config
                        .into_iter()
                        .chain((!names_files || !is_root).then(|| format!("./{folder}"))),
                )
            } else {
                words(&format!("{python} -m pyright"), at("--project", ""))
                    .filter(|_| settings.contains("[tool.pyright") || has("pyrightconfig.json"))
            }
        }
        _ => None,
    }
}
