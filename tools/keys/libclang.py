#!/usr/bin/env python3
"""Print the key of a C or C++ folder for score_edges.py. It needs libclang's Python bindings.

    libclang.py FOLDER [CLANG_ARGUMENT...]

Macros, the functions they define and the calls in their bodies are left out.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from ctypes import byref, c_uint
from functools import cache
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Diagnostic, Index, conf  # type: ignore[import-not-found]

Row = tuple[str | int, ...]
ROOT = Path(sys.argv[1]).resolve()
OUTSIDE: Row = ("-", 0, 0, 0)
NAMES = {CursorKind.DECL_REF_EXPR, CursorKind.MEMBER_REF_EXPR}
WRAPPERS = {CursorKind.UNEXPOSED_EXPR, CursorKind.PAREN_EXPR, CursorKind.UNARY_OPERATOR}
FUNCTIONS = {CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR}
FUNCTIONS |= {CursorKind.FUNCTION_TEMPLATE, CursorKind.DESTRUCTOR}


@cache
def relative(file: str) -> str | None:
    path = Path(file).resolve()
    return str(path.relative_to(ROOT)) if path.is_relative_to(ROOT) else None


def path_of(cursor: Cursor) -> str | None:
    return relative(cursor.location.file.name) if cursor.location.file else None


@cache
def lines_of(path: str) -> list[str]:
    return (ROOT / path).read_bytes().decode("latin-1").split("\n")


def written(path: str, cursor: Cursor) -> tuple[int, str]:
    """The cursor's line and the text from there on, even in a macro's argument."""
    line, column = c_uint(), c_uint()
    conf.lib.clang_getFileLocation(cursor.location, None, byref(line), byref(column), None)
    return line.value, lines_of(path)[line.value - 1][column.value - 1 :]


def extent(declaration: Cursor) -> Row | None:
    """The columns from `def_path` to `def_last`, unless a macro made the declaration."""
    path = path_of(declaration)
    if not path:
        return OUTSIDE
    lines, at, first = lines_of(path), declaration.location, declaration.extent.start.line
    if not lines[at.line - 1].startswith(declaration.spelling.split("<")[0], at.column - 1):
        return None
    # A comment, a template's head or an attribute macro may stand above.
    while first > 1 and re.match(r"\s*(//|/?\*|template\b|[A-Z_0-9]+\s*$)", lines[first - 2]):
        first -= 1
    return path, at.line, first, declaration.extent.end.line


def walk(parent: Cursor) -> Iterator[tuple[Cursor, Cursor]]:
    for cursor in parent.get_children():
        if parent.kind != CursorKind.TRANSLATION_UNIT or path_of(cursor):
            yield parent, cursor
            yield from walk(cursor)


def callee(parent: Cursor, call: Cursor) -> tuple[Cursor, list[Cursor]] | None:
    """Where the callee is named, and what the name stands for."""
    target = call.referenced
    if target is not None and target.kind == CursorKind.CONSTRUCTOR:
        is_initializer = parent.kind == CursorKind.CONSTRUCTOR
        return None if is_initializer else (call, [target.semantic_parent, target])
    name = next(call.get_children(), None)
    while name is not None and name.kind in WRAPPERS:
        name = next(name.get_children(), None)
    if name is None or name.kind not in NAMES or re.match(r"operator\b(?!\(\))", call.spelling):
        return None
    target = name.referenced
    is_resolved = target is not None and target.kind != CursorKind.OVERLOADED_DECL_REF
    return (name, [target]) if is_resolved else None


def is_local(target: Cursor) -> bool:
    if target.kind == CursorKind.VAR_DECL:
        return target.semantic_parent.kind in FUNCTIONS
    return bool(target.kind == CursorKind.PARM_DECL)


def main() -> None:
    declarations: dict[str, set[Row | None]] = defaultdict(set)
    calls: set[tuple[Row, int, str, Row | None]] = set()
    for source in sorted(it for it in ROOT.rglob("*") if it.suffix in {".c", ".cc", ".cpp"}):
        unit = Index.create().parse(str(source), sys.argv[2:])
        for problem in unit.diagnostics:
            if problem.severity >= Diagnostic.Error:
                print(problem, file=sys.stderr)
        for parent, cursor in walk(unit.cursor):
            if not (path := path_of(cursor)):
                continue
            if cursor.kind in FUNCTIONS or cursor.kind == CursorKind.VAR_DECL:
                declarations[cursor.get_usr()].add(extent(cursor))
            if cursor.kind == CursorKind.CALL_EXPR and (found := callee(parent, cursor)):
                line, text = written(path, found[0])
                name = found[1][0].spelling
                if re.match(rf"{re.escape(name)}\s*\)?\s*[(<{{]", text):
                    start = written(path, cursor)[0]
                    for target in found[1]:
                        usr, own = (
                            ("", OUTSIDE)
                            if is_local(target)
                            else (target.get_usr(), extent(target))
                        )
                        calls.add(((path, line, name), start, usr, own))
    declarations.pop("", None)
    rows: set[Row] = set()
    for site, start, usr, own in calls:
        extents = declarations.get(usr, {own})
        if None not in extents:
            rows.update((*site, *it, start) for it in extents if it)
    print("path\tline\tname\tdef_path\tdef_line\tdef_first\tdef_last\texpr_line")
    for row in sorted(rows):
        print(*row, sep="\t")


if __name__ == "__main__":
    main()
