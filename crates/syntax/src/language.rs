//! The table of languages.

use crate::extract::{self, Grammar};
use crate::languages::{
    bash, c, component, csharp, go, java, kotlin, php, python, ruby, rust, script, swift,
};
use crate::{Parsed, markdown};

/// Languages that can import one another, and share their module rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Python,
    Script,
    Rust,
    Go,
    C,
    Jvm,
    CSharp,
    Swift,
    Ruby,
    Php,
    Shell,
}

pub struct Language {
    pub name: &'static str,
    extensions: &'static [&'static str],
    /// `None` for documents.
    pub family: Option<Family>,
    /// `None` if no one grammar reads the whole file.
    pub grammar: Option<fn() -> tree_sitter::Language>,
    pub(crate) read: fn(path: &str, text: &str) -> Parsed,
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Language> {
        let extension = path.rsplit_once('.')?.1;
        let has_it = |known: &&str| known.eq_ignore_ascii_case(extension);
        LANGUAGES.iter().find(|language| language.extensions.iter().any(has_it))
    }
}

/// Languages with no grammar here, whose files are still code rather than config.
const OTHER_CODE: &str =
    "scala dart lua ex exs erl hs ml clj groovy zig jl r pl pm m mm pyx pxd fs vb sol cu";

pub fn is_code(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    Language::of(path).is_some_and(|language| language.family.is_some())
        || OTHER_CODE.split(' ').any(|known| known == extension)
}

macro_rules! code {
    ($name:literal, $extensions:expr, $family:ident, $grammar:expr, $reader:expr) => {
        Language {
            name: $name,
            extensions: &$extensions,
            family: Some(Family::$family),
            grammar: Some(|| $grammar.into()),
            read: |path, text| {
                extract::extract(
                    &Grammar { language: $grammar.into(), reader: &$reader },
                    path,
                    text,
                )
            },
        }
    };
}

fn cpp() -> tree_sitter::Language {
    tree_sitter_cpp::LANGUAGE.into()
}

fn read_cpp(path: &str, text: &str) -> Parsed {
    let grammar = Grammar { language: cpp(), reader: &c::READER };
    extract::extract(&grammar, path, &c::markers::blank(text))
}

#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    code!("python", ["py", "pyi", "pyw"], Python, tree_sitter_python::LANGUAGE, python::READER),
    code!("javascript", ["js", "jsx", "mjs", "cjs"], Script, tree_sitter_javascript::LANGUAGE, script::READER),
    code!("typescript", ["ts", "mts", "cts"], Script, tree_sitter_typescript::LANGUAGE_TYPESCRIPT, script::READER),
    code!("typescript", ["tsx"], Script, tree_sitter_typescript::LANGUAGE_TSX, script::READER),
    code!("rust", ["rs"], Rust, tree_sitter_rust::LANGUAGE, rust::READER),
    code!("go", ["go"], Go, tree_sitter_go::LANGUAGE, go::READER),
    code!("c", ["c"], C, tree_sitter_c::LANGUAGE, c::READER),
    // A `.h` file may hold either language, and the C++ grammar reads both.
    Language { name: "c", extensions: &["h"], family: Some(Family::C), grammar: Some(cpp), read: read_cpp },
    Language { name: "cpp", extensions: &["cc", "cpp", "cxx", "hh", "hpp", "hxx", "ipp", "inl"], family: Some(Family::C), grammar: Some(cpp), read: read_cpp },
    code!("java", ["java"], Jvm, tree_sitter_java::LANGUAGE, java::READER),
    code!("kotlin", ["kt", "kts"], Jvm, tree_sitter_kotlin_ng::LANGUAGE, kotlin::READER),
    code!("csharp", ["cs"], CSharp, tree_sitter_c_sharp::LANGUAGE, csharp::READER),
    code!("swift", ["swift"], Swift, tree_sitter_swift::LANGUAGE, swift::READER),
    code!("ruby", ["rb", "rake", "gemspec"], Ruby, tree_sitter_ruby::LANGUAGE, ruby::READER),
    code!("php", ["php"], Php, tree_sitter_php::LANGUAGE_PHP, php::READER),
    code!("bash", ["sh", "bash"], Shell, tree_sitter_bash::LANGUAGE, bash::READER),
    Language { name: "vue", extensions: &["vue"], family: Some(Family::Script), grammar: None, read: component::read },
    Language { name: "svelte", extensions: &["svelte"], family: Some(Family::Script), grammar: None, read: component::read },
    Language { name: "markdown", extensions: &["md", "mdx", "mdc", "markdown"], family: None, grammar: None, read: markdown::read },
];
