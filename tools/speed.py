#!/usr/bin/env python3
"""Time GraphFlow on a copy of any folder, beside a parse-only pass and, if given, codegraph.

Every timed answer is checked. Build first: cargo build --release --bins --examples
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import peer
import questions
from mcp_client import Server
from questions import Json

ASKED = 40
EDITS = 9
# A server drops its caches after 20 seconds without a question.
IDLE_SECONDS = 23
WORD = re.compile(r"[A-Z]?[a-z]{3,}")
# Each ratio's name, and the figures above and below its line.
RATIOS = [
    ("cold index, times as fast as codegraph", "codegraph init, ms", "cold index, ms"),
    ("cold index, times the parse-only pass", "cold index, ms", "parse only, ms"),
    ("peak memory, share of codegraph's", "cold index, MB", "codegraph init, MB"),
    ("store, share of codegraph's", "store, MB", "codegraph store, MB"),
    ("edit, times as fast as codegraph sync", "codegraph sync, ms", "edit until answered, ms"),
    ("codegraph's cold index, in warm reports", "codegraph init, ms", "warm report, ms"),
    ("codegraph's cold index, in warm names", "codegraph init, ms", "warm name, ms"),
    ("codegraph's cold index, in warm words", "codegraph init, ms", "warm words, ms"),
    ("CLI, times as fast as codegraph explore", "codegraph explore, ms", "CLI question, ms"),
    ("cold index, times as fast as on one core", "cold index on one core, ms", "cold index, ms"),
    ("index from a saved one, share of cold", "index from a saved one, ms", "cold index, ms"),
    ("new worktree, share of cold in time", "new worktree, ms", "cold index, ms"),
    ("new worktree, share of cold in disk", "new worktree's store, MB", "store, MB"),
    ("ten idle servers, times one's memory", "10 idle servers, MB", "1 idle servers, MB"),
]


def check(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"wrong answer: {what}")


@dataclass
class Bench:
    binary: Path
    root: Path
    figures: dict[str, list[float]]

    def run(self, label: str, command: Sequence[str | Path], stdin: str = "") -> str:
        """Notes the command's time, and the peak memory of its largest process."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as said:
            given.write(stdin.encode())
            given.seek(0)
            started = time.perf_counter()
            child = subprocess.Popen(
                command, cwd=self.root, env=peer.ENVIRONMENT, stdin=given, stdout=said
            )
            _, status, usage = os.wait4(child.pid, 0)
            self.note(label, started)
            self.figures[f"{label}, MB"].append(usage.ru_maxrss * 1024 / 1e6)
            check(status == 0, f"{label} failed")
            said.seek(0)
            return said.read().decode(errors="replace")

    def graphflow(self, label: str, *args: str) -> Json:
        answer: Json = json.loads(self.run(label, [self.binary, "--root", ".", "--json", *args]))
        return answer

    def untimed(self, *args: str) -> bytes:
        command: list[str | Path] = [self.binary, "--root", self.root, "--json", *args]
        return subprocess.run(command, capture_output=True).stdout

    def ask(self, label: str, server: Server, query: str) -> str:
        started = time.perf_counter()
        text = server.call("preview_context", {"query": query})
        self.note(label, started)
        return text

    def note(self, label: str, started: float) -> None:
        self.figures[f"{label}, ms"].append(1000 * (time.perf_counter() - started))

    def note_size(self, label: str, folder: str) -> None:
        """Without the files that it shares with another folder."""
        files = [path for path in (self.root / folder).rglob("*") if path.is_file()]
        own = [stat.st_size for path in files if (stat := path.stat()).st_nlink == 1]
        self.figures[f"{label}, MB"].append(sum(own) / 1e6)

    def index_cold(self, codegraph: Path | None) -> None:
        for folder in (".graphflow", ".codegraph"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
        os.sync()
        cold = self.graphflow("cold index", "index")
        check(cold["indexedSymbols"] > 0, "the index has no symbols")
        self.note_size("store", ".graphflow")
        again = self.graphflow("no-op index", "index")
        check(again["parsedFiles"] == 0, "a second index read files")
        check(again["indexedReferences"] == cold["indexedReferences"], "edges were lost")
        if codegraph:
            self.run("codegraph init", [codegraph, "init", "."])
            self.note_size("codegraph store", ".codegraph")

    def index_otherwise(self) -> None:
        """On one core, and as a new clone does from an index that was built elsewhere."""
        saved = str(self.root.parent / "saved.db")
        one_core: list[str | Path] = ["taskset", "--cpu-list", "0", self.binary, "--root", "."]
        shutil.rmtree(self.root / ".graphflow")
        self.run("cold index on one core", [*one_core, "index"])
        self.untimed("index", "--save", saved)
        shutil.rmtree(self.root / ".graphflow")
        for path in self.root.rglob("*"):
            os.utime(path, follow_symlinks=False)
        started = self.graphflow("index from a saved one", "index", "--from", saved)
        check(started["parsedFiles"] == 0, "the saved index was not used")

    def index_worktree(self, runs: int) -> None:
        """It makes the copy a repository, so it comes last."""
        second = self.root.parent / "second"
        git = ["git", "-c", "user.name=speed", "-c", "user.email=speed@example.com"]
        for words in ("init", "add --all", "commit --allow-empty --message Start"):
            subprocess.run([*git, *words.split()], cwd=self.root, capture_output=True, check=True)
        self.untimed("index")
        add: list[str | Path] = [*git, "worktree", "add", "--detach", second]
        subprocess.run(add, cwd=self.root, capture_output=True, check=True)
        os.sync()
        bench = Bench(self.binary, second, self.figures)
        for _ in range(runs):
            shutil.rmtree(second / ".graphflow", ignore_errors=True)
            check(bench.graphflow("new worktree", "index")["parsedFiles"] < EDITS, "it parsed anew")
        bench.note_size("new worktree's store", ".graphflow")

    def note_idle_servers(self, count: int) -> None:
        """Their memory after a question each, with the pages that they share counted once."""
        with ExitStack() as stack:
            servers = [stack.enter_context(Server(self.binary, self.root)) for _ in range(count)]
            for server in servers:
                server.call("preview_context", {"query": "how is an error reported"})
            time.sleep(IDLE_SECONDS)
            maps = [Path(f"/proc/{one.child.pid}/smaps_rollup").read_text() for one in servers]
        kibibytes = sum(int(size) for size in re.findall(r"\nPss: +(\d+)", "".join(maps)))
        self.figures[f"{count} idle servers, MB"].append(kibibytes * 1024 / 1e6)

    def parse_only(self, paths: list[str]) -> None:
        program = self.binary.parent / "examples" / "parse_only"
        check(int(self.run("parse only", [program], "\n".join(paths))) > 0, "nothing was parsed")

    def edit(self, function: Json, number: int) -> str:
        """Adds a statement to the end of the function, and returns the word in it."""
        path, word = self.root / function["path"], f"edited_{number}_here"
        lines = path.read_bytes().splitlines(keepends=True)
        is_python = path.suffix == ".py"
        last = function["endLine"] - (0 if is_python else 1)
        indent = lines[last - 1][: -len(lines[last - 1].lstrip())]
        lines.insert(last, indent + f"{word}(){'' if is_python else ';'}\n".encode())
        path.write_bytes(b"".join(lines))
        return word


def indexed_paths(bench: Bench) -> list[str]:
    groups = json.loads(bench.untimed("graph", "inspect"))["skipped"]
    skipped = {path.rstrip("/") for group in groups for path in group["paths"]}
    paths = []
    for folder, folders, files in os.walk(bench.root):
        prefix = Path(folder).relative_to(bench.root)
        folders[:] = [
            name
            for name in folders
            if name not in (".git", ".graphflow") and str(prefix / name) not in skipped
        ]
        paths += [path for name in files if (path := str(prefix / name)) not in skipped]
    return sorted(paths)


def sample_functions(bench: Bench, paths: list[str]) -> list[Json]:
    """Functions with names of several words, each from another file, the same on every run."""
    functions: list[Json] = []
    for path in random.Random(0).sample(paths, len(paths)):
        found = json.loads(bench.untimed("search", "--path", path, "return") or "{}")
        functions += [
            symbol
            for symbol in found.get("symbols", [])
            if symbol["kind"] in ("function", "method")
            and len(WORD.findall(symbol["name"])) >= 3
            and symbol["endLine"] - symbol["startLine"] >= 3
        ][:1]
        if len(functions) == ASKED:
            break
    return functions


def ask_warm(bench: Bench, server: Server, functions: list[Json], reports: list[str]) -> None:
    for function in functions:
        name = function["name"]
        check(f"#{name}" in bench.ask("warm name", server, name), name)
    for function in functions:
        words = " ".join(WORD.findall(function["name"])).lower()
        check("## " in bench.ask("warm words", server, words), words)
    for report in reports:
        check("## " in bench.ask("warm report", server, report), report[:80])


def measure(bench: Bench, args: argparse.Namespace, reports: list[str]) -> None:
    for _ in range(args.runs):
        bench.index_cold(args.peer)
        paths = indexed_paths(bench)
        bench.parse_only(paths)
    functions = sample_functions(bench, paths)
    check(len(functions) >= EDITS, "the folder has too few functions to ask about")
    if not args.brief:
        bench.index_otherwise()
        for count in (1, 10):
            bench.note_idle_servers(count)
    names = [function["name"] for function in functions[:EDITS]]
    for name in names:
        pack = bench.graphflow("CLI question", "context", "preview", name)
        check(f"#{name}" in pack["text"], name)
    for name in names if args.peer else []:
        found = bench.run("codegraph explore", [args.peer, "explore", name])
        check(re.split(r"\W", name)[-1] in found, f"codegraph on {name}")
    for name in names:
        os.utime(bench.root)
        bench.graphflow("CLI question after a change", "context", "preview", name)
    with Server(bench.binary, bench.root) as server:
        server.call("preview_context", {"query": "a first question, which loads the tokenizer"})
        ask_warm(bench, server, functions, reports)
        for number, function in enumerate(functions[:EDITS]):
            word = bench.edit(function, number)
            check(f"{word}()" in bench.ask("edit until answered", server, word), word)
            if args.peer:
                bench.run("codegraph sync", [args.peer, "sync"])
        bench.figures["server, MB"].append(server.stop() / 1e6)
    if not args.brief:
        bench.index_worktree(args.runs)


def report(folder: Path, args: argparse.Namespace, reports: list[str]) -> dict[str, float]:
    """Prints the folder's figures, and returns their medians."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / "project"
        shutil.copytree(folder, root, symlinks=True, ignore=shutil.ignore_patterns(".graphflow"))
        bench = Bench(args.bin.absolute(), root, defaultdict(list))
        measure(bench, args, reports)
    medians = {label: statistics.median(values) for label, values in bench.figures.items()}
    print(f"# {folder.name}")
    for label, values in sorted(bench.figures.items()):
        spread = f"{min(values):.1f} to {max(values):.1f}, of {len(values)}"
        print(f"{label:42}{medians[label]:10.1f}   {spread}")
    for label, above, below in RATIOS:
        if above in medians and below in medians:
            print(f"{label:42}{medians[above] / medians[below]:10.2f}")
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each is held against the first")
    parser.add_argument("--bin", type=Path, default=Path("target/release/graphflow"))
    parser.add_argument("--peer", type=Path, help="codegraph's executable, by its full path")
    parser.add_argument("--reports", type=Path, metavar="SET.jsonl", help="bug reports to ask")
    parser.add_argument("--repo", help="take only this repository's reports")
    parser.add_argument("--runs", type=int, default=3, help="how many cold indexes")
    parser.add_argument("--brief", action="store_true", help="only indexing, questions and edits")
    args = parser.parse_args()
    rows = questions.read(args.reports) if args.reports else []
    reports = [row["query"] for row in rows if args.repo in (None, row["repo"])]
    first, *others = [report(folder, args, reports) for folder in args.folders]
    for folder, medians in zip(args.folders[1:], others, strict=True):
        print(f"# {folder.name}, against {args.folders[0].name}")
        for label in ("edit until answered", "warm name", "warm words", "CLI question"):
            print(f"{label:42}{medians[f'{label}, ms'] / first[f'{label}, ms']:10.2f}")


if __name__ == "__main__":
    main()
