//! The languages, and one table of their conventions.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::RelPath;

/// Its name in lower case is what is stored and printed.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Rust,
    Go,
    C,
    Cpp,
    Java,
    Kotlin,
    CSharp,
    Swift,
    Ruby,
    Php,
    Bash,
    Dart,
    Scala,
    Lua,
    Zig,
    Elixir,
    ObjectiveC,
    Sql,
    Terraform,
    Jupyter,
    Vue,
    Svelte,
    Astro,
    Markdown,
    /// Any other file. It is searchable, and has no symbols.
    #[default]
    Text,
}

/// Languages that can import one another, and share their module rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    Dart,
    Lua,
    Zig,
    Elixir,
    Sql,
    Terraform,
}

pub struct Conventions {
    pub extensions: &'static [&'static str],
    /// `None` for documents.
    pub family: Option<Family>,
    pub tests: TestLayout,
    pub exports: ExportRule,
}

/// Where the tests of `cart.x` go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestLayout {
    /// `tests/test_cart.x`
    Prefixed,
    /// `cart.test.x`
    Dotted,
    /// `cart_test.x`
    Suffixed,
    /// `src/test/…/cartTest.x`
    Maven,
    SameFile,
}

/// What makes a top-level definition public.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportRule {
    Keyword(&'static str),
    Capitalized,
    /// All but a name with a leading underscore, or a `static` definition.
    ByDefault,
}

/// Languages with no grammar here, whose files are still code rather than config.
const OTHER_CODE: &str = "erl hs ml clj groovy jl r pl pm pyx pxd fs vb sol cu";

impl Language {
    #[rustfmt::skip]
    pub fn conventions(self) -> Conventions {
        use ExportRule::{ByDefault, Capitalized, Keyword};
        use TestLayout::{Dotted, Maven, Prefixed, SameFile, Suffixed};
        let (extensions, family, tests, exports): (&[&str], _, _, _) = match self {
            Self::Python => (&["py", "pyi", "pyw"], Some(Family::Python), Prefixed, ByDefault),
            Self::JavaScript => (&["js", "jsx", "mjs", "cjs"], Some(Family::Script), Dotted, Keyword("export")),
            Self::TypeScript => (&["ts", "tsx", "mts", "cts"], Some(Family::Script), Dotted, Keyword("export")),
            Self::Rust => (&["rs"], Some(Family::Rust), SameFile, Keyword("pub")),
            Self::Go => (&["go"], Some(Family::Go), Suffixed, Capitalized),
            Self::C => (&["c", "h"], Some(Family::C), Prefixed, ByDefault),
            Self::Cpp => (&["cc", "cpp", "cxx", "hh", "hpp", "hxx", "ipp", "inl"], Some(Family::C), Prefixed, ByDefault),
            Self::Java => (&["java"], Some(Family::Jvm), Maven, ByDefault),
            Self::Kotlin => (&["kt", "kts"], Some(Family::Jvm), Maven, ByDefault),
            Self::CSharp => (&["cs"], Some(Family::CSharp), Prefixed, ByDefault),
            Self::Swift => (&["swift"], Some(Family::Swift), Prefixed, ByDefault),
            Self::Ruby => (&["rb", "rake", "gemspec"], Some(Family::Ruby), Prefixed, ByDefault),
            Self::Php => (&["php"], Some(Family::Php), Prefixed, ByDefault),
            Self::Bash => (&["sh", "bash"], Some(Family::Shell), Prefixed, ByDefault),
            Self::Dart => (&["dart"], Some(Family::Dart), Suffixed, ByDefault),
            Self::Scala => (&["scala", "sc"], Some(Family::Jvm), Maven, ByDefault),
            Self::Lua => (&["lua"], Some(Family::Lua), Prefixed, ByDefault),
            Self::Zig => (&["zig"], Some(Family::Zig), SameFile, Keyword("pub")),
            Self::Elixir => (&["ex", "exs"], Some(Family::Elixir), Suffixed, ByDefault),
            Self::ObjectiveC => (&["m", "mm"], Some(Family::C), Prefixed, ByDefault),
            Self::Sql => (&["sql"], Some(Family::Sql), Prefixed, ByDefault),
            Self::Terraform => (&["tf", "tofu"], Some(Family::Terraform), Prefixed, ByDefault),
            Self::Jupyter => (&["ipynb"], Some(Family::Python), Prefixed, ByDefault),
            Self::Vue => (&["vue"], Some(Family::Script), Prefixed, ByDefault),
            Self::Svelte => (&["svelte"], Some(Family::Script), Prefixed, ByDefault),
            Self::Astro => (&["astro"], Some(Family::Script), Prefixed, ByDefault),
            Self::Markdown => (&["md", "mdx", "mdc", "markdown"], None, Prefixed, ByDefault),
            Self::Text => (&[], None, Prefixed, ByDefault),
        };
        Conventions { extensions, family, tests, exports }
    }

    pub fn of(path: &str) -> Language {
        let extension = RelPath::new(path).extension();
        let has_it = |known: &&str| known.eq_ignore_ascii_case(extension);
        let mut all = Language::iter();
        all.find(|one| one.conventions().extensions.iter().any(has_it)).unwrap_or(Language::Text)
    }

    /// Like [`Self::of`], where the name alone does not tell: a script's `#!` line, an Objective-C
    /// header, or MATLAB's `.m`.
    pub fn of_file(path: &str, text: &str) -> Language {
        let has_line = |starts: &[&str]| {
            text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)))
        };
        match (Language::of(path), RelPath::new(path).extension()) {
            (Language::Text, "" | "cgi" | "command") => {
                Language::of_interpreter(text).unwrap_or_default()
            }
            (Language::C, "h")
                if text.contains("\n@") && has_line(&["@interface", "@protocol", "@class"]) =>
            {
                Language::ObjectiveC
            }
            (Language::ObjectiveC, "m") if !has_line(&["#i", "@"]) => Language::Text,
            (language, _) => language,
        }
    }

    fn of_interpreter(text: &str) -> Option<Language> {
        let words = text.strip_prefix("#!")?.lines().next()?.split_whitespace();
        words.map(|word| RelPath::new(word).name()).find_map(|program| {
            Some(match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
                "python" | "pypy" | "uv" => Language::Python,
                "node" | "nodejs" | "zx" => Language::JavaScript,
                "deno" | "bun" | "tsx" | "ts-node" => Language::TypeScript,
                "sh" | "bash" | "dash" | "ash" | "ksh" => Language::Bash,
                "ruby" => Language::Ruby,
                "php" => Language::Php,
                "lua" | "luajit" => Language::Lua,
                "elixir" => Language::Elixir,
                _ => return None,
            })
        })
    }

    pub fn family(self) -> Option<Family> {
        self.conventions().family
    }
}

/// Also for a language that has no grammar here.
pub fn is_code(path: &str) -> bool {
    let extension = RelPath::new(path).extension();
    Language::of(path).family().is_some() || OTHER_CODE.split(' ').any(|known| known == extension)
}
