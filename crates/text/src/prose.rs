/// Tells comments and docstrings from code, given the lines of source in order.
#[derive(Debug, Default)]
pub struct ProseReader {
    in_docstring: bool,
}

impl ProseReader {
    pub fn is_prose(&mut self, line: &str) -> bool {
        let line = line.trim();
        let quotes = match line.as_bytes().windows(2).any(|pair| matches!(pair, b"\"\"" | b"''")) {
            true => line.matches("\"\"\"").count() + line.matches("'''").count(),
            false => 0,
        };
        let is_comment =
            line == "*" || ["# ", "//", "/*", "* ", "*/"].iter().any(|mark| line.starts_with(mark));
        let is_prose = self.in_docstring || quotes > 0 || is_comment;
        self.in_docstring ^= quotes % 2 == 1;
        is_prose
    }
}
