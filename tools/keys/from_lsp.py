#!/usr/bin/env python3
"""Print a key for score_edges.py, from a language server's answers to "go to definition".

For example: from_lsp.py CORPUS .dart -- dart language-server > KEY.tsv
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, Queue
from typing import Any
from urllib.parse import unquote, urlparse

from call_sites import OBJECTIVE_C, RUBY, SHELL, Source

Json = dict[str, Any]
Target = tuple[str, int, int, int]

COLUMNS = "path line name def_path def_line def_first def_last expr_line"
# How many renames to follow.
HOPS = 4
OUTSIDE: Target = ("-", 0, 0, 0)
# The protocol's symbol kinds.
FUNCTIONS, TYPES, FIELDS, ENUM_MEMBER = {6, 9, 12}, {5, 10, 11, 23}, {7, 8}, 22
MAKER = re.compile(r"(__construct|initialize)$|init\(")
RUBY_NEW = re.compile(r"\b([A-Z]\w*)\.new$")
SELECTOR = re.compile(r"selector=(?P<selector>\S+)(?: class='(?P<class>\w+))?")


class Server:
    def __init__(self, command: list[str], root: Path) -> None:
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe)
        self.inbox: Queue[Json] = Queue()
        self.last_id = 0
        threading.Thread(target=self.read, daemon=True).start()
        can = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}
        self.request("initialize", processId=None, rootUri=root.as_uri(), capabilities=can)
        self.send(method="initialized", params={})

    def read(self) -> None:
        assert self.child.stdout
        size = 0
        for header in self.child.stdout:
            if header.lower().startswith(b"content-length:"):
                size = int(header.split(b":")[1])
            elif not header.strip():
                self.inbox.put(json.loads(self.child.stdout.read(size)))
        self.inbox.put({})

    def send(self, **message: object) -> None:
        assert self.child.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.child.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.child.stdin.flush()

    def receive(self, seconds: float) -> Json:
        message = self.inbox.get(timeout=seconds)
        if not message:
            raise SystemExit("The server stopped.")
        if "method" in message and "id" in message:
            self.send(id=message["id"], result=None)
        return message

    def request(self, method: str, **params: object) -> list[Json]:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        while "method" in (reply := self.receive(300)) or reply["id"] != self.last_id:
            pass
        result = reply.get("result") or []
        return result if isinstance(result, list) else [result]

    def ask(self, what: str, path: Path, **params: object) -> list[Json]:
        return self.request(f"textDocument/{what}", textDocument={"uri": path.as_uri()}, **params)

    def settle(self) -> None:
        """Waits until it has been silent for a while, as it is once it has read the project."""
        try:
            while True:
                self.receive(10)
        except Empty:
            pass


@dataclass
class Symbol:
    name: str
    kind: int
    label: range
    extent: range
    parent: Symbol | None
    target: Target


class Oracle:
    def __init__(self, server: Server, root: Path, paths: list[Path]) -> None:
        self.server, self.root = server, root
        self.sources = {path: Source(path) for path in paths}
        for path, source in self.sources.items():
            opened = {"uri": path.as_uri(), "languageId": source.language.id, "text": source.text}
            params = {"textDocument": {**opened, "version": 1}}
            server.send(method="textDocument/didOpen", params=params)
        server.settle()
        # By owner and name. Types at the top of a file have the owner "".
        self.members: dict[tuple[str, str], set[Target]] = defaultdict(set)
        self.symbols = {
            path: list(self.outline(path, server.ask("documentSymbol", path), None))
            for path in paths
        }
        code = "\n".join(source.code for source in self.sources.values())
        self.bases = dict(re.findall(r"@interface (\w+)[^:\n]*: *(\w+)", code))

    def outline(self, path: Path, items: list[Json], parent: Symbol | None) -> Iterator[Symbol]:
        source, name = self.sources[path], path.relative_to(self.root).as_posix()
        for item in items:
            whole: Json = item.get("location", item)["range"]
            label, extent = (
                range(source.offset(span["start"]), source.offset(span["end"]))
                for span in (item.get("selectionRange") or whole, whole)
            )
            # Some labels take in the parameters, or the whole definition.
            label = label[: len(re.split(r"[(\n]", source.code[label.start : label.stop])[0])]
            # clangd labels a method by its + or -, but answers with its selector.
            if source.language is OBJECTIVE_C and item["name"].startswith(("+", "-")):
                selector = re.compile(rf"\b{item['name'][1:].split(':')[0]}\b(?!\s*\))")
                found = selector.search(source.code, extent.start, extent.stop)
                label = range(*found.span()) if found else label
            lines = source.line(label.start), source.first_line(extent.start)
            target = name, *lines, source.line(extent.stop - 1)
            symbol = Symbol(item["name"], item["kind"], label, extent, parent, target)
            if parent or symbol.kind in TYPES:
                self.members[parent.name.split("(")[0] if parent else "", symbol.name].add(target)
            yield symbol
            yield from self.outline(path, item.get("children") or [], symbol)

    def answers(self, path: Path, at: int) -> Iterator[tuple[Path, int]]:
        source = self.sources[path]
        for what in ["definition", "declaration"][: 2 if source.language is OBJECTIVE_C else 1]:
            for answer in self.server.ask(what, path, position=source.position(at)):
                file = Path(unquote(urlparse(answer["uri"]).path)).resolve()
                known = self.sources.get(file)
                yield file, known.offset(answer["range"]["start"]) if known else 0

    def resolve(self, path: Path, at: int, hops: int = HOPS) -> set[Target]:
        """The right answers for the name at an offset. Empty if the server cannot tell."""
        named: set[Target] = set()
        variables: set[Target] = set()
        # A server may add the functions that it thinks a variable holds.
        values: set[Target] = set()
        name, language = self.sources[path].word(at), self.sources[path].language
        answers, direct = list(self.answers(path, at)), hops == HOPS
        # After a Ruby method come the ones that it overrides.
        for file, start in answers[: 1 if language is RUBY else None]:
            if file not in self.sources:
                values.add(OUTSIDE)
                continue
            source = self.sources[file]
            around = [one for one in self.symbols[file] if start in one.extent]
            here = [one for one in around if start in one.label or start == one.extent.start]
            local = any(one.kind in FUNCTIONS and one not in here for one in around)
            symbol = here[-1] if here else None
            if symbol and symbol.kind in FUNCTIONS | TYPES:
                same = re.search(rf"\b{name}\b", symbol.name)
                found = self.with_constructor(file, symbol, alone=len(answers) == 1)
                (named if same else values).update(found)
            elif symbol and symbol.kind in FIELDS and direct:
                variables.add(symbol.target)
            elif (original := source.renamed(start)) is not None:
                found = self.resolve(file, original, hops - 1) if hops else set()
                return set() if local and found != {OUTSIDE} else found
            # In Ruby, a name with arguments is never a local.
            elif local and language is RUBY:
                return set()
            elif local:
                variables.add(OUTSIDE)
            elif symbol and symbol.kind != ENUM_MEMBER and direct and not source.imports(start):
                variables.add(symbol.target)
        # The shell's server matches names alone, so only a name defined once can be trusted.
        if language is SHELL:
            return named if len(named) == 1 else set()
        if variables and values and not named:
            return variables if variables == {OUTSIDE} else set()
        found = named | values or variables
        return set() if OUTSIDE in found and len(found) > 1 else found

    def resolve_message(self, path: Path, at: int) -> set[Target]:
        """clang guesses for an `id`, and passes over overrides that no header declares."""
        source, found = self.sources[path], self.resolve(path, at)
        start = source.opener(at)
        span = {"start": source.position(start), "end": source.position(at + 1)}
        nodes = self.server.ask("ast", path, range=span)
        if not nodes or not (sent := SELECTOR.search(nodes[0].get("arcana", ""))):
            return set()
        receiver = source.code[start + 1 : at].strip()
        method = next((m for m in self.symbols[path] if m.kind == 6 and at in m.extent), None)
        if receiver in ("self", "super") and method and method.parent:
            sign, name = method.name[0], method.parent.name.split("(")[0]
            name = self.bases.get(name, "") if receiver == "super" else name
        elif sent["class"]:
            sign, name = "+", sent["class"]
        else:
            kind = nodes[0]["children"][0]["arcana"].split("'")[1]
            sign, name = "-", re.findall(r"\w+", re.sub("__kindof|const", "", kind))[0]
            if name in ("id", "Class") and "<" not in kind:
                return set()
        own: set[Target] = set()
        while name and not any(target[0].endswith(".m") for target in own):
            own |= self.members[name, sign + sent["selector"]]
            name = self.bases.get(name, "")
        return found - {OUTSIDE} | own if own else found

    def with_constructor(self, path: Path, symbol: Symbol, alone: bool) -> set[Target]:
        """A class and its constructor are the same answer, but its overloads are not."""
        found = {symbol.target}
        makers = [one for one in self.symbols[path] if one.kind == 9 or MAKER.match(one.name)]
        around = [one for one in self.symbols[path] if symbol.extent.start in one.extent[1:]]
        if symbol in makers and around:
            # This may only be an extension of the class.
            owner = max(around, key=lambda one: one.extent.start)
            found |= {owner.target} if owner.kind in TYPES else self.members["", owner.name]
        own = [one.target for one in makers if one.parent is symbol and "." not in one.name]
        return found | set(own) if alone and len(own) == 1 else found

    def rows(self, path: Path) -> Iterator[tuple[object, ...]]:
        source = self.sources[path]
        sites: dict[tuple[int, str], list[tuple[int, set[Target]]]] = defaultdict(list)
        for name, at, start in source.calls():
            if not any(at in one.label and name in one.name for one in self.symbols[path]):
                message = source.language is OBJECTIVE_C and source.code[start] == "["
                found = self.resolve_message(path, at) if message else self.resolve(path, at)
                if source.language is RUBY and (made := RUBY_NEW.search(source.before(at) + name)):
                    name, found = made[1], found and found | self.resolve(path, at - 2)
                sites[source.line(at), name].append((source.line(start), found))
        for (line, name), calls in sorted(sites.items()):
            # The scorer cannot tell calls of one name on one line apart.
            if all(found for _, found in calls):
                for row in sorted({(*one, start) for start, found in calls for one in found}):
                    yield path.relative_to(self.root).as_posix(), line, name, *row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("suffixes", help="with commas between them, as in .h,.m")
    parser.add_argument("command", nargs="+", help="starts the server on standard input")
    args = parser.parse_args()
    root = args.corpus.resolve()
    paths = sorted(path for end in args.suffixes.split(",") for path in root.rglob(f"*{end}"))
    server = Server(args.command, root)
    try:
        oracle = Oracle(server, root, paths)
        print(*COLUMNS.split(), sep="\t")
        for path in paths:
            for row in oracle.rows(path):
                print(*row, sep="\t")
    finally:
        server.child.terminate()


if __name__ == "__main__":
    main()
