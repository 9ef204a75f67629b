#!/usr/bin/env python3
"""How often an answer quotes a changed line of every changed file, for how many tokens.

Compares GraphFlow's packs with grepping and reading the top files, and with codegraph's explore.
"""

from __future__ import annotations

import argparse
import itertools
import math
import re
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rs_bpe.bpe import openai

import peer
import questions
from questions import Json

BUDGETS = (500, 1_500, 6_000)
SOURCE = {".py", ".rs", ".js", ".jsx", ".ts", ".tsx", ".go", ".java", ".c", ".cc", ".rb", ".php"}
NOT_SOURCE = re.compile(r"(^|/)(tests?|testing|docs?|examples|dist|benches)/")
WORD = re.compile(r"[a-z_]\w{2,}")
TOKENIZER = openai.o200k_base()

# A method, the budget that it was given, and its answer.
Answer = tuple[str, int | None, str]


def text_of(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


class Grep:
    """A good grep: source alone, and files ranked by the question's rare words that they hold."""

    def __init__(self, root: Path) -> None:
        paths = sorted(path for path in root.rglob("*") if path.suffix in SOURCE and path.is_file())
        self.words = {
            path: set(WORD.findall(text_of(path).lower()))
            for path in paths
            if not NOT_SOURCE.search(path.relative_to(root).as_posix())
        }

    def read(self, query: str) -> Iterator[str]:
        asked = set(WORD.findall(query.lower()))
        found = {path: words & asked for path, words in self.words.items()}
        holders = Counter(word for words in found.values() for word in words)
        scores = {
            path: math.fsum(math.log(len(found) / holders[word]) for word in words)
            for path, words in found.items()
        }
        for path in sorted(found, key=lambda path: -scores[path]):
            yield from text_of(path).splitlines(keepends=True)


def cut(lines: Iterator[str], budget: int) -> str:
    lines, counted = itertools.tee(lines)
    totals = itertools.accumulate(map(TOKENIZER.count, counted))
    fitting = itertools.takewhile(lambda total: total <= budget, totals)
    return "".join(line for line, _ in zip(lines, fitting, strict=False))


def run_peer(args: argparse.Namespace, root: Path, *command: str) -> str:
    done = subprocess.run(
        [args.peer, *command], cwd=root, env=peer.ENVIRONMENT, capture_output=True, check=True
    )
    return done.stdout.decode(errors="replace")


def answers(args: argparse.Namespace, row: Json, grep: Grep, copy: Path) -> Iterator[Answer]:
    explored = run_peer(args, copy, "explore", "--", row["query"]) if args.peer else None
    for budget in BUDGETS:
        command = ["context", "preview", "-", "--max-tokens", str(budget)]
        yield "GraphFlow", budget, questions.ask(args, row, command, row["query"])["text"]
        yield "grep and read", budget, cut(grep.read(row["query"]), budget)
        if explored is not None:
            yield "codegraph, cut", budget, cut(iter(explored.splitlines(keepends=True)), budget)
    if explored is not None:
        yield "codegraph", None, explored


def score(args: argparse.Namespace, rows: list[Json]) -> list[tuple[str, bool, int]]:
    """For the rows of one corpus: each method, whether it showed the change, and its tokens."""
    root, results = args.corpora / rows[0]["corpus"], []
    grep = Grep(root)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "project"
        if args.peer:
            run_peer(args, shutil.copytree(root, copy), "init", ".")
        for row in rows:
            wanted = list(questions.changed_lines(root, row))
            for method, budget, text in answers(args, row, grep, copy) if wanted else ():
                shown = all(any(line in text for line in lines) for lines in wanted)
                results.append((f"{method:16}{budget or '':>6}", shown, TOKENIZER.count(text)))
    return results


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--peer", type=Path, help="codegraph's executable, by its full path")
    args = parser.parse_args()
    by_corpus = defaultdict(list)
    for row in questions.read(args.questions):
        by_corpus[row["corpus"]].append(row)
    by_method = defaultdict(list)
    with ThreadPoolExecutor(2) as pool:
        for results in pool.map(lambda rows: score(args, rows), by_corpus.values()):
            for method, shown, tokens in results:
                by_method[method].append((shown, tokens))
    for method, all_rows in sorted(by_method.items()):
        share, mean = (statistics.fmean(column) for column in zip(*all_rows, strict=True))
        print(f"{method}  shown {100 * share:.1f}  tokens {mean:.0f}  rows {len(all_rows)}")


if __name__ == "__main__":
    main()
