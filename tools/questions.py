"""A question set, and how the tools here put its questions to GraphFlow.

Each line of a set is {"id", "repo", "corpus", "query", "gold": [{"path", "spans", "lines"}]},
where `corpus` names a folder inside CORPORA. A row can have guessed names as "also".
"""

from __future__ import annotations

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Shorter lines turn up in an answer by chance.
MIN_QUOTE = 12


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("questions", type=Path, metavar="SET.jsonl")
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--bin", default="graphflow", help="the binary to ask")
    parser.add_argument("--stores", type=Path, default=Path("target/stores"), help="for indexes")
    return parser


def read(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def ask(args: argparse.Namespace, row: Json, command: list[str], query: str) -> Json:
    root, store = args.corpora / row["corpus"], args.stores / f"{row['corpus']}.db"
    done = subprocess.run(
        [args.bin, "--root", root, "--store", store, "--json", *command],
        input=query.encode(),
        capture_output=True,
        check=True,
    )
    answer: Json = json.loads(done.stdout)
    return answer


def changed_lines(root: Path, row: Json) -> Iterator[list[str]]:
    for gold in row["gold"]:
        source = (root / gold["path"]).read_bytes().decode(errors="replace").split("\n")
        changed = (source[number - 1].strip() for number in gold["lines"])
        if lines := [line for line in changed if len(line) >= MIN_QUOTE]:
            yield lines
