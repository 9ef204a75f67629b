#!/usr/bin/env python3
"""Score `graph export --format calls` against a compiler's call graph.

A key is a TSV with a row for each call site and target. `path`, `line` and `name` give the call.
Its expression starts on `expr_line`. `def_path` is the target's file, or `-` outside
the package. `def_line` has its name, and `def_first` and `def_last` bound its definition.
"""

from __future__ import annotations

import argparse
import csv
import json
import subprocess
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import mean

from questions import Json

Site = tuple[str, int, str]


def is_right(call: Json, row: dict[str, str]) -> bool:
    return bool(
        call["targetPath"] == row["def_path"]
        and int(row["def_first"]) <= call["targetStartLine"] <= int(row["def_line"])
        and call["targetEndLine"] <= int(row["def_last"]) + 1
    )


@cache
def lines_of(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8", errors="replace").split("\n")


def with_comments(lines: list[str], first: int) -> int:
    """The first line of the comments that adjoin line `first`, which compilers leave out."""
    in_block = False
    while first > 1:
        above = lines[first - 2].strip()
        in_block = (in_block or above.endswith("*/")) and "/*" not in above
        if not (in_block or above.startswith(("//", "/*", "# ", "--")) or above == "#"):
            break
        first -= 1
    return first


def score(key: Path, corpus: Path, calls: list[Json]) -> tuple[float, float]:
    """Precision and recall."""
    rows: dict[Site, list[tuple[Site, dict[str, str]]]] = defaultdict(list)
    right: set[Site] = set()
    inside, wrong = set(), set()
    with key.open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            site = row["path"], int(row["line"]), row["name"]
            for line in {row["line"], row["expr_line"]}:
                rows[row["path"], int(line), row["name"]].append((site, row))
            if row["def_path"] != "-":
                inside.add(site)
                source = lines_of(corpus / row["def_path"])
                row["def_first"] = str(with_comments(source, int(row["def_first"])))
    for call in calls:
        at = call["path"], call["line"], call["name"]
        hits = {site for site, row in rows[at] if is_right(call, row)}
        right.update(sorted(hits - right)[:1])
        if rows[at] and not hits:
            wrong.add((at, call["targetPath"], call["targetStartLine"]))
    return len(right) / (len(right) + len(wrong)), len(right) / len(inside)


def report(name: str, precision: float, recall: float) -> None:
    print(f"{name}: precision {100 * precision:.1f}, recall {100 * recall:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds a folder for each key, of the same name")
    parser.add_argument("keys", type=Path, nargs="+", metavar="KEY.tsv")
    parser.add_argument("--bin", default="graphflow")
    args = parser.parse_args()
    scores = []
    for key in args.keys:
        with tempfile.TemporaryDirectory() as folder:
            command = [args.bin, "--root", args.corpora / key.stem, "--store", f"{folder}/index.db"]
            output = subprocess.check_output([*command, "graph", "export", "--format", "calls"])
        calls = [json.loads(line) for line in output.splitlines()]
        scores.append(score(key, args.corpora / key.stem, calls))
        report(key.stem, *scores[-1])
    report("mean", *map(mean, zip(*scores, strict=True)))


if __name__ == "__main__":
    main()
