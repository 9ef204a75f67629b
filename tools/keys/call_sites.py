"""Finds the calls in a source file from its text alone, so that a key owes nothing to GraphFlow."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SLASHES = r"//[^\n]*|/\*.*?\*/"
DOUBLE, SINGLE = r'"(?:\\.|[^"\\])*"', r"'(?:\\.|[^'\\])*'"
NAME = r"(?<![\w@$#])(?P<name>[A-Za-z_]\w*)"
GENERICS = r"(?:<(?:[\w\s,.?()]|<(?:[\w\s,.?()]|<[\w\s,.?()]*>)*>)*>)?"
KEYWORDS = r"if|for|while|switch|catch|return|and|or|not|in|else|function|super|this|self|__\w+"
PATH = r'(?:[\w@()" ]+\.)*(?!nil|null|false)[A-Za-z_]\w*'
RENAME = re.compile(rf"\w[\w, ]*= *(?P<values>{PATH}(?:, *{PATH})*)[;, ]*$", re.MULTILINE)
LAST_NAME = re.compile(r"\w+(?=,|$)")
# A line of `code` that belongs to the definition below it: a comment or an attribute.
ATTACHED = re.compile(r"\s*($|#\[|@(?!(end|interface|implementation|protocol|property)\b))")
IMPORT = re.compile(r"\w+\s*=\s*(require|@import)\b")


@dataclass(frozen=True)
class Language:
    id: str
    comment: str
    string: str
    call: str = NAME + r"\("
    # What stands before a name on its line when it is not a call.
    before: str = r"(?!)"


OBJECTIVE_C = Language(
    "objective-c", SLASHES, rf"{DOUBLE}|{SINGLE}|^#(?:\\\n|[^\n])*", before=r"__attribute\w*\(\("
)
HEREDOC = r"""<<[<~-]? ?['"]?(?P<h>[A-Z_]+)['"]?.*?^\s*(?P=h)\b"""
SHELL = Language(
    "shellscript",
    r"(?<!\S)#[^\n]*",
    rf"""{HEREDOC}|\\[^\n]|'[^']*'|"(?:\\.|\$\([^()]*\)|[^"\\])*["]""",
    r"(?:(?<!\\\n)^|[;&|]|[{!] |(?P<inner>\$\()|\b(?:if|elif|then|else|do|while|until) )[ \t]*"
    r"(?=(?P<name>[A-Za-z_][\w:-]*)(?:[\s;]|(?(inner)\)|$))(?! *\())",
)
RUBY = Language(
    "ruby",
    r"#[^\n]*",
    rf"{HEREDOC}|{DOUBLE}|{SINGLE}|\$.|%r\{{[^\n]*\}}|(?<![\w)])/(?! )(?:\\.|[^/\n\\])*/",
    # Solargraph often mistakes any receiver but `self` or a constant.
    r"(?<![\w@$.])(?:self\.(?:class\.)?|[A-Z]\w*\.)?(?P<name>[A-Za-z_]\w*[?!]?)\(",
    r"\bdef [\w.]*",
)
LANGUAGES = {
    ".dart": Language(
        "dart",
        SLASHES,
        r"""\br(?P<r>'{3}|"{3}|'|").*?(?P=r)"""
        r"""|(?P<q>'{3}|"{3}|'|")(?:\\.|\$\{[^{}]*\}|.)*?(?P=q)""",
        NAME + GENERICS + r"!?\(",
    ),
    ".lua": Language(
        "lua",
        r"--\[(?P<c>=*)\[.*?\](?P=c)\]|--[^\n]*",
        rf"\[(?P<s>=*)\[.*?\](?P=s)\]|{DOUBLE}|{SINGLE}",
        NAME + r"""[ \t]*[({"]""",
        r"\bfunction\s+[\w.:]*",
    ),
    ".zig": Language("zig", r"//[^\n]*", rf"\\\\[^\n]*|{DOUBLE}|{SINGLE}", before=r"\bfn\s+"),
    ".php": Language(
        "php", SLASHES + r"|#(?!\[)[^\n]*", f"{HEREDOC}|{DOUBLE}|{SINGLE}", before=r"function &?"
    ),
    ".rb": RUBY,
    ".swift": Language(
        "swift",
        SLASHES,
        r'#*""".*?"""|#".*?"#|"(?:\\\([^()\n]*\)|\\.|[^"\\])*"',
        NAME + GENERICS + r"\(",
        r"\bfunc ",
    ),
    ".sh": SHELL,
    ".bash": SHELL,
    ".h": OBJECTIVE_C,
    ".m": OBJECTIVE_C,
}


class Source:
    """A file. `code` is its text with comments blanked and strings filled with quotes."""

    def __init__(self, path: Path) -> None:
        self.language = LANGUAGES[path.suffix]
        # Servers count columns in UTF-16, where these characters take two.
        self.text = re.sub("[\U00010000-\U0010ffff]", "??", path.read_text("utf-8", "replace"))
        self.code = re.sub(
            f"(?P<comment>{self.language.comment})|{self.language.string}",
            lambda found: re.sub(r"[^\n]", " " if found["comment"] else '"', found[0]),
            self.text,
            flags=re.DOTALL | re.MULTILINE,
        )
        self.starts = [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line(self, at: int) -> int:
        return bisect_right(self.starts, at)

    def position(self, at: int) -> dict[str, int]:
        line = self.line(at) - 1
        return {"line": line, "character": at - self.starts[line]}

    def offset(self, position: dict[str, int]) -> int:
        return self.starts[min(position["line"], len(self.starts) - 1)] + position["character"]

    def before(self, at: int) -> str:
        return self.code[self.starts[self.line(at) - 1] : at]

    def word(self, at: int) -> str:
        return re.split(r"\W", self.code[at : at + 200])[0]

    def renamed(self, at: int) -> int | None:
        """Given `b` in `a, b = x.c, y.d`, the offset of `d`."""
        found = RENAME.match(self.code, at)
        if not found:
            return None
        index = self.before(at).count(",")
        lasts = list(LAST_NAME.finditer(self.code, *found.span("values")))
        return lasts[index].start() if index < len(lasts) else None

    def imports(self, at: int) -> bool:
        return bool(IMPORT.match(self.code, at))

    def first_line(self, at: int) -> int:
        """Where a definition starts, with the comments and attributes above it."""
        line = self.line(at)
        while line > 1:
            above = slice(self.starts[line - 2], self.starts[line - 1])
            if not self.text[above].strip() or not ATTACHED.match(self.code[above]):
                break
            line -= 1
        return line

    def opener(self, at: int) -> int:
        """The innermost bracket that is open at an offset."""
        depth = 0
        while at > 0 and depth >= 0:
            at -= 1
            depth += (self.code[at] in ")]}") - (self.code[at] in "([{")
        return at

    def chain_start(self, at: int) -> int:
        """Where `a.b().c` starts, given `c`."""
        while dot := re.search(r"\s*(\??\.\.?|\??->|::|(?<=[\w)]):)\s*\Z", self.tail(at)):
            at -= len(dot[0])
            while self.code[at - 1] in ")]}":
                at = self.opener(at - 1)
            at -= len(self.tail(at)) - len(re.sub(r'[\w$@"!?]+\Z', "", self.tail(at)))
        return at

    def tail(self, at: int) -> str:
        return self.code[max(0, at - 200) : at]

    def calls(self) -> Iterator[tuple[str, int, int]]:
        """Each call's name, the name's offset, and the offset of its expression."""
        for found in re.finditer(self.language.call, self.code, re.MULTILINE):
            name, at = found["name"], found.start("name")
            defines = re.search(f"(?:{self.language.before})$", self.before(at))
            if not defines and not re.fullmatch(KEYWORDS, name):
                yield name, at, self.chain_start(at)
        if self.language is OBJECTIVE_C:
            yield from self.messages()

    def messages(self) -> Iterator[tuple[str, int, int]]:
        """A selector starts with the first name in brackets that directly follows a value."""
        seen = set()
        for found in re.finditer(r'(?<=[\w)\]}"])\s*\b([A-Za-z_]\w*)(?=\s*[:\]])', self.code):
            start = self.opener(found.start(1))
            if self.code[start] == "[" and start not in seen:
                seen.add(start)
                yield found[1], found.start(1), start
