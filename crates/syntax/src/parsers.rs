//! The grammar and the reader for each language.

use graphflow_graph::{Language, RelPath};

use crate::extract::{self, Grammar};
use crate::languages::{
    bash, c, component, csharp, go, java, kotlin, notebook, php, python, ruby, rust, script, sql,
    swift,
};
use crate::{Input, Parsed, markdown};

pub struct Parser {
    /// `None` if no one grammar reads the whole file.
    pub grammar: Option<fn() -> tree_sitter::Language>,
    pub(crate) read: fn(Input) -> Parsed,
}

macro_rules! parser {
    ($grammar:expr, $reader:expr) => {
        Parser {
            grammar: Some(|| $grammar.into()),
            read: |input| {
                extract::extract(&Grammar { language: $grammar.into(), reader: &$reader }, input)
            },
        }
    };
}

/// One bit for each grammar that a build can leave out, set if this one has it.
pub const OPTIONAL_GRAMMARS: i32 = (cfg!(feature = "dart") as i32) << 1
    | (cfg!(feature = "elixir") as i32) << 2
    | (cfg!(feature = "lua") as i32) << 3
    | (cfg!(feature = "objective-c") as i32) << 4
    | (cfg!(feature = "scala") as i32) << 5
    | (cfg!(feature = "terraform") as i32) << 6
    | (cfg!(feature = "zig") as i32) << 7;

impl Parser {
    /// `None` for plain text.
    pub fn of(path: &str, language: Language) -> Option<Parser> {
        let ends_in =
            |extension: &str| RelPath::new(path).extension().eq_ignore_ascii_case(extension);
        Some(match language {
            Language::Python => parser!(tree_sitter_python::LANGUAGE, python::READER),
            Language::JavaScript => parser!(tree_sitter_javascript::LANGUAGE, script::READER),
            Language::TypeScript if ends_in("tsx") => {
                parser!(tree_sitter_typescript::LANGUAGE_TSX, script::READER)
            }
            Language::TypeScript => {
                parser!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, script::READER)
            }
            Language::Rust => parser!(tree_sitter_rust::LANGUAGE, rust::READER),
            Language::Go => parser!(tree_sitter_go::LANGUAGE, go::READER),
            Language::C if ends_in("c") => parser!(tree_sitter_c::LANGUAGE, c::READER),
            // A `.h` file may hold either language, and the C++ grammar reads both.
            Language::C | Language::Cpp => parser!(tree_sitter_cpp::LANGUAGE, c::READER),
            Language::Java => parser!(tree_sitter_java::LANGUAGE, java::READER),
            Language::Kotlin => parser!(tree_sitter_kotlin_ng::LANGUAGE, kotlin::READER),
            Language::CSharp => parser!(tree_sitter_c_sharp::LANGUAGE, csharp::READER),
            Language::Swift => parser!(tree_sitter_swift::LANGUAGE, swift::READER),
            Language::Ruby => parser!(tree_sitter_ruby::LANGUAGE, ruby::READER),
            Language::Php => parser!(tree_sitter_php::LANGUAGE_PHP, php::READER),
            Language::Bash => parser!(tree_sitter_bash::LANGUAGE, bash::READER),
            #[cfg(feature = "dart")]
            Language::Dart => parser!(tree_sitter_dart::LANGUAGE, crate::languages::dart::READER),
            #[cfg(feature = "elixir")]
            Language::Elixir => {
                parser!(tree_sitter_elixir::LANGUAGE, crate::languages::elixir::READER)
            }
            #[cfg(feature = "lua")]
            Language::Lua => parser!(tree_sitter_lua::LANGUAGE, crate::languages::lua::READER),
            #[cfg(feature = "objective-c")]
            Language::ObjectiveC => {
                parser!(tree_sitter_objc::LANGUAGE, crate::languages::c::objective_c::READER)
            }
            #[cfg(feature = "scala")]
            Language::Scala => {
                parser!(tree_sitter_scala::LANGUAGE, crate::languages::scala::READER)
            }
            #[cfg(feature = "terraform")]
            Language::Terraform => {
                parser!(tree_sitter_hcl::LANGUAGE, crate::languages::terraform::READER)
            }
            #[cfg(feature = "zig")]
            Language::Zig => parser!(tree_sitter_zig::LANGUAGE, crate::languages::zig::READER),
            Language::Sql => Parser { grammar: None, read: sql::read },
            Language::Jupyter => Parser { grammar: None, read: notebook::read },
            Language::Vue | Language::Svelte | Language::Astro => {
                Parser { grammar: None, read: component::read }
            }
            Language::Markdown => Parser { grammar: None, read: markdown::read },
            _ => return None,
        })
    }
}
