//! Where a file's secrets are. In code, only the inside of a literal or a comment can be one.

use std::borrow::Cow;
use std::ops::Range;

use graphflow_graph::{Language, RelPath, Symbol, is_code};
use graphflow_secrets::{PLACEHOLDER, Syntax, find, is_in_literal};
use tree_sitter::Node;

/// Stands for each byte of a secret while the tree is read, so that every position stays.
const FILLER: char = '\u{1a}';
/// They are neither code to index nor config: a word without quotes is a name.
const QUERY_AND_BUILD_LANGUAGES: [&str; 8] =
    ["graphql", "graphqls", "gql", "proto", "prisma", "gradle", "ino", "thrift"];

fn syntax_of(path: &str, language: Language) -> Syntax {
    match RelPath::new(path).extension() {
        _ if language == Language::Bash => Syntax::Prose,
        "zsh" | "md" | "mdx" | "markdown" | "rst" | "adoc" | "html" => Syntax::Prose,
        "txt" if path.contains("doc") => Syntax::Prose,
        _ if language.family().is_some() => Syntax::Code,
        other if is_code(path) || QUERY_AND_BUILD_LANGUAGES.contains(&other) => Syntax::Code,
        _ => Syntax::Config,
    }
}

/// For a file that has no syntax tree.
pub(crate) fn without_tree(path: &str, text: &str) -> Vec<Range<usize>> {
    let syntax = syntax_of(path, Language::of_file(path, text));
    let mut secrets = find(text, syntax);
    secrets.retain(|secret| syntax != Syntax::Code || is_in_literal(text, secret.start));
    secrets
}

/// `parsed` are the parts of the text that the tree covers. If there are none, it covers all.
/// The tree is that of the `prepared` text.
pub(crate) fn in_tree(
    path: &str,
    language: Language,
    [text, prepared]: [&str; 2],
    root: Node,
    parsed: &[tree_sitter::Range],
) -> Vec<Range<usize>> {
    let is_shell = language == Language::Bash;
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for candidate in find(text, syntax_of(path, language)) {
        let is_around =
            |part: &tree_sitter::Range| (part.start_byte..part.end_byte).contains(&candidate.start);
        let is_unseen = prepared.get(candidate.clone()) != text.get(candidate.clone());
        if is_unseen || (!parsed.is_empty() && !parsed.iter().any(is_around)) {
            secrets.push(candidate);
            continue;
        }
        let mut at = candidate.start;
        while let Some(node) = root.descendant_for_byte_range(at, at + 1) {
            let next = node.first_child_for_byte(at).map(|child| child.start_byte());
            let end = next.filter(|next| *next > at).unwrap_or(node.end_byte());
            let end = text.ceil_char_boundary(end.clamp(at + 1, candidate.end));
            match (holds_text(node, is_shell, text, at), secrets.last_mut()) {
                (true, Some(last)) if last.end == at => last.end = end,
                (true, _) => secrets.push(at..end),
                (false, _) if at == candidate.start && !is_shell => break,
                (false, _) => {}
            }
            at = end;
            if at >= candidate.end {
                break;
            }
        }
    }
    secrets
}

/// Whether the byte at `at`, which is in no child of `node`, is in a literal or a comment.
fn holds_text(node: Node, is_shell: bool, text: &str, at: usize) -> bool {
    let (kind, parent) = (node.kind(), node.parent());
    let is_unread =
        kind == "preproc_arg" || node.is_error() || parent.is_some_and(|p| p.is_error());
    let is_literal =
        ["string", "str_", "template_chars", "comment", "heredoc", "nowdoc", "escape_seq"]
            .iter()
            .any(|part| kind.contains(part))
            && !["string_start", "string_end", "concatenated_string"].contains(&kind);
    // A quoted type, as in `token: "Token2Fa"`, names code.
    let is_type = || {
        let outer = parent.and_then(|literal| literal.parent());
        outer.is_some_and(|outer| outer.kind() == "type")
    };
    match kind {
        "text" | "jsx_text" | "quoted_content" | "template_literal" | "attribute_value"
        | "shell_command" => true,
        "word" | "number" if is_shell => true,
        _ if is_literal && node.is_named() => !is_type(),
        _ => is_unread && is_in_literal(text, at),
    }
}

/// `text` with the filler in its secrets.
pub(crate) fn blank<'t>(text: &'t str, secrets: &[Range<usize>]) -> Cow<'t, str> {
    let mut blanked = Cow::Borrowed(text);
    for secret in secrets {
        blanked.to_mut().replace_range(secret.clone(), &FILLER.to_string().repeat(secret.len()));
    }
    blanked
}

/// Puts the placeholder where a symbol's words came from a secret.
pub(crate) fn show_placeholders(symbol: &mut Symbol) {
    let Symbol { name, qualified_name, signature, doc, .. } = symbol;
    for text in [name, qualified_name, signature, doc] {
        while let Some(start) = text.find(FILLER) {
            let end = text.len() - text[start..].trim_start_matches(FILLER).len();
            text.replace_range(start..end, PLACEHOLDER);
        }
    }
}

#[cfg(test)]
mod tests {
    use graphflow_secrets::replace;

    /// What stands between `‹` and `›` is masked, and is in no symbol. All else stays.
    #[track_caller]
    fn check(cases: &[(&str, &str)]) {
        for (path, case) in cases {
            let text = case.replace(['‹', '›'], "");
            let parsed = crate::parse(path, &text);
            let parts = case.split(['‹', '›']).enumerate();
            let expected: String =
                parts.map(|(at, part)| if at % 2 == 1 { "REDACTED" } else { part }).collect();
            assert_eq!(replace(&text, parsed.secrets), expected, "{path}");
            let kept = format!("{:?}{:?}", parsed.symbols, parsed.facts);
            assert!(case.split(['‹', '›']).skip(1).step_by(2).all(|s| !kept.contains(s)), "{kept}");
        }
    }

    #[test]
    fn each_language_has_its_literals_and_comments_masked() {
        check(&[
            ("a.py", "def f(password=\"‹op\\ten›\"):\n  '''Try password=‹hunter2x›'''\n"),
            ("a.js", "// password: ‹hunter2x›\nconst secret = `‹opensesame›`;"),
            ("a.tsx", "const a = <Db password=\"‹opensesame›\">password: ‹hunter2x›</Db>;"),
            ("a.rs", "/// password: ‹hunter2x›\nconst SECRET: &str = r#\"‹opensesame›\"#;"),
            ("a.go", "package a\nconst apiKey string = `‹opensesame›`\nvar pw = \"‹hunter2x›\""),
            ("a.c", "#define WIFI_PASSWORD \"‹opensesame›\"\nchar *pw = \"‹hunter2x›\";"),
            ("a.cpp", "/* password=‹hunter2x› */ auto secret = \"‹opensesame›\";"),
            ("A.java", "class A { void f() { db.setPassword(\"‹opensesame›\"); } }"),
            ("a.kt", "val password = \"‹opensesame›\"\n"),
            ("A.cs", "class A { string c = @\"Server=db;Password=‹opensesame›;\"; }"),
            ("a.swift", "let apiKey = \"‹opensesame›\""),
            ("a.rb", "PASSWORD = '‹opensesame›'\nX = <<~T\n  password=‹hunter2x›\nT\n"),
            ("a.php", "<?php define('DB_PASSWORD', '‹opensesame›'); $pw = \"‹hunter2x›\";"),
            ("a.sh", "export DB_PASSWORD=‹opensesame›\nPW='‹hunter2x›' run"),
            ("a.vue", "<Db password=\"‹hunter2x›\"/>\n<script>let pw = '‹opensesame›'</script>"),
            ("a.md", "# Use password=‹hunter2x›\n"),
            ("a.sql", "ALTER USER a PASSWORD '‹opensesame›';"),
        ]);
    }

    #[test]
    fn code_is_never_masked() {
        check(&[
            ("a.py", "print(\"password: \" + u.read_pw2x() + \"!\")\npassword=hunter2x"),
            ("a.py", "def f(credentials: \"Account\"): return f\"password={hunter2x}\""),
            ("a.c", "#define SET(password) password=hunter2x"),
            ("a.js", "let a = { password: hunter2x, b: `password=${hunter2x}` };"),
            ("a.graphql", "type A {\n  password: String!\n  secret: Sha2Hash\n}"),
            ("a.sql", "UPDATE a SET\n  password = crypt($1, salt);"),
            ("a.scala", "val password=hunter2x"),
        ]);
    }
}
