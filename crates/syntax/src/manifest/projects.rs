//! The projects of .NET, Maven, Gradle, sbt, Composer, Bundler, Mix, SwiftPM and pub.

use std::sync::LazyLock;

use graphflow_graph::{Family, RelPath};
use regex::Regex;
use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};

use super::{Manifest, captured, json, pattern, string};

/// Code that is built as one: a project, a module, a gem or a target.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    /// What others can call it. These and `dependencies` are in the form of [`Unit::name`].
    pub names: Vec<String>,
    pub dependencies: Vec<String>,
    /// Whether it holds all that is in the manifest's folder, but for other units.
    pub holds_folder: bool,
    /// Further files and folders that it holds.
    pub sources: Vec<String>,
    /// The namespaces that a C# project imports in every file.
    pub usings: Vec<String>,
    /// Whether its settings also hold for the units below it.
    pub is_inherited: bool,
    /// Whether it can have no dependencies but those listed.
    pub is_complete: bool,
}

impl Unit {
    /// One form for `core-api`, `coreApi` and `core_api`.
    pub fn name(written: &str) -> String {
        written.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    }

    /// A unit whose manifest is a program, which may add dependencies in other ways.
    fn scripted(names: Vec<&str>, dependencies: Vec<&str>) -> Unit {
        let [names, dependencies] =
            [names, dependencies].map(|all| all.into_iter().map(Unit::name).collect());
        Unit { names, dependencies, holds_folder: true, is_inherited: true, ..Unit::default() }
    }
}

/// `None` if `path` is none of these manifests.
pub(super) fn read(path: &str, text: &str) -> Option<Result<Manifest, String>> {
    static GRADLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"project\s*\(\s*(?:path\s*[:=]\s*)?["'][^"']*?([\w.-]+)["']|\bprojects(?:\.(\w+))+"#,
        )
    });
    static GEM: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:\bgem|_dependency)[\s(]+["']([\w.-]+)"#));
    static MIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\s*:(\w+)\s*,"));
    static SWIFT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\.(?:package\([^)]*path:\s*"[^"]*?|product\(\s*name:\s*")([\w.-]+)/?""#)
    });
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?m)\.library\(\s*name:\s*"([^"]+)|\bapp:\s*:(\w+)|^name:\s*["']?(\w+)"#)
    });
    let file = RelPath::new(path);
    let folder = RelPath::new(file.folder()).name();
    let scripted = |dependencies: &Regex| {
        Ok(Unit::scripted(
            [vec![folder], captured(&NAME, text)].concat(),
            captured(dependencies, text),
        ))
    };
    let (family, unit) = match (file.name(), file.extension()) {
        (_, "csproj") | ("Directory.Build.props" | "Directory.Build.targets", _) => {
            (Family::CSharp, xml(text).map(|xml| dotnet(file, xml.root_element())))
        }
        ("pom.xml", _) => (Family::Jvm, xml(text).map(|xml| maven(xml.root_element()))),
        ("build.gradle" | "build.gradle.kts" | "build.sbt", _) => (Family::Jvm, scripted(&GRADLE)),
        ("settings.gradle" | "settings.gradle.kts", _) => {
            (Family::Jvm, Ok(Unit { is_inherited: true, ..Unit::default() }))
        }
        ("composer.json", _) => (
            Family::Php,
            json(text).map(|json| {
                let required = ["require", "require-dev", "suggest"]
                    .into_iter()
                    .filter_map(|kind| json[kind].as_object());
                let name = string(&json["name"]);
                Unit::scripted(
                    name.as_deref().into_iter().collect(),
                    required.flat_map(|all| all.keys().map(String::as_str)).collect(),
                )
            }),
        ),
        ("Gemfile", _) => (Family::Ruby, Ok(Unit::scripted(Vec::new(), captured(&GEM, text)))),
        (_, "gemspec") => {
            (Family::Ruby, Ok(Unit::scripted(vec![file.stem()], captured(&GEM, text))))
        }
        ("mix.exs", _) => (Family::Elixir, scripted(&MIX)),
        ("Package.swift", _) => (Family::Swift, scripted(&SWIFT)),
        ("pubspec.yaml", _) => {
            (Family::Dart, Ok(Unit::scripted(captured(&NAME, text), Vec::new())))
        }
        _ => return None,
    };
    Some(unit.map(|unit| Manifest::Build { family, units: vec![unit] }))
}

fn xml(text: &str) -> Result<Document<'_>, String> {
    Document::parse(text.trim_start()).map_err(|error| error.to_string())
}

fn dotnet(file: RelPath, project: Node) -> Unit {
    let holds_folder = file.extension() == "csproj";
    let mut unit =
        Unit { holds_folder, is_inherited: !holds_folder, is_complete: true, ..Unit::default() };
    unit.names.extend(holds_folder.then(|| Unit::name(file.stem())));
    for element in project.descendants() {
        let items = element.attribute("Include").into_iter().flat_map(|all| all.split(';'));
        let items = items.map(|item| item.trim().replace('\\', "/"));
        match element.tag_name().name() {
            "AssemblyName" | "PackageId" if holds_folder => {
                unit.names.extend(element.text().map(Unit::name))
            }
            "ProjectReference" => {
                for item in items {
                    let name = RelPath::new(&item).stem();
                    unit.is_complete &= !name.contains(['$', '@', '*']);
                    unit.dependencies.push(Unit::name(name));
                }
            }
            "PackageReference" | "Reference" => {
                unit.dependencies
                    .extend(items.filter_map(|item| item.split(',').next().map(Unit::name)));
            }
            "Compile" => {
                for item in items {
                    unit.is_complete &= !item.contains("$(");
                    unit.sources.extend(item.split("/*").next().map(str::to_owned));
                }
            }
            "Using" if !element.has_attribute("Alias") => unit.usings.extend(items),
            "Import" => unit.is_complete = false,
            _ => {}
        }
    }
    unit
}

fn maven(project: Node) -> Unit {
    let mut unit =
        Unit { holds_folder: true, is_inherited: true, is_complete: true, ..Unit::default() };
    for element in project.descendants().filter(|element| element.has_tag_name("artifactId")) {
        let name = element.text().unwrap_or_default();
        let path = Vec::from_iter(
            element.ancestors().skip(1).take(3).map(|outer| outer.tag_name().name()),
        );
        match path[..] {
            ["project", ..] => unit.names.push(Unit::name(name)),
            ["parent", ..] | ["dependency", "dependencies", "project" | "profile"] => {
                unit.dependencies.push(Unit::name(name))
            }
            _ => continue,
        }
        unit.is_complete &= !name.contains("${");
    }
    unit
}
