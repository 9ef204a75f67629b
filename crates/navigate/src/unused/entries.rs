//! Which definitions can be reached only by their names. All others count as entry points.

use graphflow_frameworks::Wiring;
use graphflow_graph::{EdgeKind, Family, Language, RelPath, Role, SymbolKey, SymbolKind};
use graphflow_occurrences::Codebase;
use graphflow_resolve::Target;
use graphflow_snapshot::Result;
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::{has_word, is_among, words};

/// A language or its library calls these.
const CALLED: &str = "main init constructor readObject writeObject readResolve writeReplace readObjectNoData finalize serialVersionUID Main Dispose";
/// Ways to reach a name that the text does not spell.
const REFLECTION: [&str; 9] = [
    "getattr(self",
    "globals()",
    "locals()",
    "this[",
    "getDeclaredMethod",
    "GetMethod",
    "$this->$",
    "$this->{",
    "eval(",
];

struct File<'f> {
    row: &'f FileRow,
    lines: &'f [String],
    /// Whether something outside the project, or outside the graph, may use what it exports.
    is_open: bool,
}

/// In source order, owners first.
pub(super) fn candidates(
    codebase: &Codebase,
    wiring: &Wiring,
    row: &FileRow,
) -> Result<Vec<StoredSymbol>> {
    let snapshot = codebase.snapshot;
    // What runs their code is not known well enough to call any of it unused.
    let has_unknown_entries = matches!(
        row.language,
        Language::Vue
            | Language::Svelte
            | Language::Astro
            | Language::Jupyter
            | Language::Scala
            | Language::ObjectiveC
    ) || matches!(
        row.language.family(),
        None | Some(
            Family::Dart
                | Family::Lua
                | Family::Zig
                | Family::Elixir
                | Family::Sql
                | Family::Terraform
        )
    );
    if row.role != Role::Source
        || row.problem.is_some()
        || has_unknown_entries
        || row.path.ends_with(".pyi")
    {
        return Ok(Vec::new());
    }
    let (lines, symbols) = (snapshot.lines(row.id)?, snapshot.symbols(row.id)?);
    let is_generated = graphflow_text::says_generated(lines.iter().map(String::as_str));
    if is_generated
        || is_reflected_on(codebase, row)?
        || lines.iter().any(|line| REFLECTION.iter().any(|way| line.contains(way)))
    {
        return Ok(Vec::new());
    }
    let (file, mut found) =
        (File { row, lines: &lines, is_open: is_open(codebase, wiring, row, &lines)? }, Vec::new());
    for symbol in symbols.iter() {
        let owner = symbols.iter().find(|owner| owner.key == symbol.parent);
        let is_plain = !is_among(&symbol.name, CALLED)
            && !symbol.name.starts_with("__")
            && symbol.name != "_"
            && !is_decorated(&file, symbol)
            && snapshot.role_of(symbol)? == Role::Source;
        let is_alone = || {
            symbols.iter().all(|other| {
                other.key == symbol.key
                    || other.span.end != symbol.span.start && other.span.start != symbol.span.start
            })
        };
        if is_plain && is_private(codebase, &file, symbol, owner) && is_alone() {
            let edges = graphflow_occurrences::edges_from(snapshot, symbol.id())?
                .into_iter()
                .chain(graphflow_occurrences::edges_to(snapshot, symbol.id())?);
            // An alias, or an interface, can reach it under another name.
            let has_other_way = edges.into_iter().any(|edge| {
                edge.kind == EdgeKind::Overrides
                    || (edge.target == symbol.id() && edge.name != symbol.name)
            });
            found.extend((!has_other_way).then(|| symbol.clone()));
        }
    }
    Ok(found)
}

fn is_decorated(file: &File, symbol: &StoredSymbol) -> bool {
    let above = file
        .lines
        .iter()
        .take(symbol.line as usize)
        .skip((symbol.span.start as usize).saturating_sub(2));
    let is_mark = |line: &str| {
        ["@", "#[", "[", "//go:", "//export"].iter().any(|mark| line.starts_with(mark))
    };
    let is_inert = |line: &str| {
        ["#[derive", "#[inline", "#[must_use", "@staticmethod", "@classmethod", "@dataclass"]
            .iter()
            .any(|mark| line.starts_with(mark))
    };
    above.map(|line| line.trim_start()).any(|line| is_mark(line) && !is_inert(line))
}

/// Whether a Python file that imports it looks its names up at run time.
fn is_reflected_on(codebase: &Codebase, row: &FileRow) -> Result<bool> {
    let (snapshot, name) = (codebase.snapshot, row.rel_path().module_name());
    let ways = ["getattr(", "getmembers(", "vars(", "dir(", "from_object("]
        .map(|way| format!("{way}{name}"));
    for edge in graphflow_occurrences::edges_to(snapshot, row.id.into())?
        .iter()
        .filter(|_| row.language == Language::Python)
    {
        if snapshot.lines(edge.written_in)?.iter().any(|line| {
            line.contains(&format!("{name}.__dict__")) || ways.iter().any(|way| line.contains(way))
        }) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_open(codebase: &Codebase, wiring: &Wiring, row: &FileRow, lines: &[String]) -> Result<bool> {
    let snapshot = codebase.snapshot;
    let home = |manifest: &str| {
        row.rel_path().ancestors().find(|folder| {
            RelPath::new(folder)
                .join(manifest)
                .is_some_and(|path| snapshot.catalog.at(&path).is_some())
        })
    };
    let (mut is_imported, mut is_passed_whole) = (false, false);
    for edge in graphflow_occurrences::edges_to(snapshot, row.id.into())?
        .iter()
        .filter(|edge| edge.kind == EdgeKind::Imports && row.language != Language::Go)
    {
        let (user, text) = (snapshot.file(edge.written_in)?, snapshot.lines(edge.written_in)?);
        is_imported |= user.role != Role::Test;
        is_passed_whole |= text
            .get(edge.line as usize - 1)
            .is_some_and(|line| ["*", "require(", "import("].iter().any(|way| line.contains(way)));
    }
    let serves = |folder: &str| {
        wiring.routes.iter().any(|route| {
            snapshot
                .file(route.site.file)
                .is_ok_and(|file| file.role == Role::Source && file.path.starts_with(folder))
        })
    };
    Ok(match row.language.family() {
        Some(Family::Go) => {
            !lines.iter().any(|line| line.trim_end() == "package main")
                && !row.path.split('/').any(|folder| folder == "internal")
        }
        Some(Family::Rust) => home("Cargo.toml").is_none_or(|folder| {
            RelPath::new(folder)
                .join("src/lib.rs")
                .is_none_or(|path| snapshot.catalog.at(&path).is_some())
        }),
        Some(Family::Python) => {
            !is_imported
                || is_passed_whole
                || !serves(home("pyproject.toml").or(home("setup.py")).unwrap_or_default())
        }
        // A framework reads the exports of its pages by convention.
        _ => {
            !is_imported
                || is_passed_whole
                || row.rel_path().is_folder_module()
                || row.path.split('/').any(|folder| is_among(folder, "pages routes app"))
        }
    })
}

/// Whether only the project's own code can name it.
fn is_private(
    codebase: &Codebase,
    file: &File,
    symbol: &StoredSymbol,
    owner: Option<&StoredSymbol>,
) -> bool {
    let line = file
        .lines
        .get(symbol.line as usize - 1)
        .map_or("", |line| line.split(symbol.name.as_str()).next().unwrap_or_default());
    let (is_top, is_method) = (
        symbol.parent == SymbolKey::FILE && symbol.name == symbol.qualified_name,
        symbol.kind == SymbolKind::Method,
    );
    let target = codebase.target(symbol.id());
    let parent = target.and_then(|own| Some(Target { def: codebase.def(own).parent?, ..own }));
    let has_bases = |ty: Option<Target>| ty.is_none_or(|ty| !codebase.def(ty).bases.is_empty());
    // Defining a subclass, or calling a function for a variable, can be all that is wanted.
    let is_inert = match symbol.kind {
        SymbolKind::Function
        | SymbolKind::Interface
        | SymbolKind::TypeAlias
        | SymbolKind::Struct
        | SymbolKind::Enum => true,
        SymbolKind::Class => !has_bases(target),
        SymbolKind::Constant | SymbolKind::Variable => {
            symbol.span.line_count() == 1 && !symbol.signature.contains(['(', ','])
        }
        _ => false,
    };
    let is_in_plain_class = is_method
        && owner.is_some_and(|owner| owner.kind == SymbolKind::Class && !is_decorated(file, owner))
        && !has_bases(parent);
    match file.row.language.family() {
        Some(Family::Python) if is_method => {
            is_in_plain_class
                && (symbol.name.starts_with('_')
                    || (!file.is_open && words(&symbol.name).len() > 2))
        }
        Some(Family::Python) => {
            is_top
                && is_inert
                && !symbol.kind.is_data()
                && (symbol.name.starts_with('_') || !file.is_open)
        }
        Some(Family::Script) if is_method => {
            has_word(line, "private") || symbol.name.starts_with('#')
        }
        Some(Family::Script) => {
            // The names of a script that is no module are global.
            let is_module = file.lines.iter().any(|line| {
                line.starts_with("import ")
                    || line.starts_with("export ")
                    || line.contains("require(")
            });
            let is_declared = ["function", "const", "let", "class", "interface", "type", "enum"]
                .iter()
                .any(|keyword| has_word(line, keyword));
            is_top
                && is_inert
                && is_module
                && is_declared
                && line.starts_with(char::is_alphabetic)
                && !line.contains(['(', '='])
                && !has_word(line, "default")
                && !has_word(line, "declare")
                && !(has_word(line, "export") && file.is_open)
        }
        Some(Family::Go) if is_method => symbol.name.starts_with(char::is_lowercase),
        Some(Family::Go) => {
            is_top
                && is_inert
                && line.starts_with(['f', 't', 'v', 'c'])
                && !(symbol.name.starts_with(char::is_uppercase) && file.is_open)
        }
        Some(Family::Rust) => {
            let is_inherent = is_method
                && parent.is_some_and(|parent| codebase.def(parent).kind == SymbolKind::Extension)
                && !has_bases(parent);
            ((is_top && is_inert) || is_inherent)
                && !line.contains("extern")
                && !(line.contains("pub ") && file.is_open)
        }
        Some(Family::Jvm | Family::CSharp | Family::Php) => {
            is_method
                && has_word(line, "private")
                && owner.is_some_and(|owner| owner.name != symbol.name)
                && !(file.row.language == Language::CSharp && has_bases(parent))
        }
        _ => false,
    }
}
