#!/usr/bin/env python3
"""Score the files that a signature change is planned to write, against a compiler's call graph.

A key is a TSV of call sites with the columns path, name, def_path and def_line. Each function that
is defined once, and called from three files or more, makes one task.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

MIN_CALLING_FILES = 3
DEFINITION = r"\b(?:def|fn|function)\s+{0}\b|^\s*(?:(?:static|async|public)\s+)*{0}\s*[<(].*\{{"


def tasks(key: Path, root: Path) -> list[tuple[str, str, set[str]]]:
    """Each function's name and file, and the files that must change."""
    callers = defaultdict(set)
    with key.open(encoding="utf-8") as lines:
        for site in csv.DictReader(lines, delimiter="\t"):
            if site["def_path"] != "-":
                callers[site["name"], site["def_path"], int(site["def_line"])].add(site["path"])
    paths = {path for (_, home, _), calling in callers.items() for path in (home, *calling)}
    texts = {path: (root / path).read_text("utf-8") for path in paths}
    found = []
    for (name, home, _), calling in sorted(callers.items()):
        if len(calling) >= MIN_CALLING_FILES:
            pattern = re.compile(DEFINITION.format(re.escape(name)), re.MULTILINE)
            if {path for path, text in texts.items() if pattern.search(text)} == {home}:
                found.append((name, home, calling | {home}))
    names = [name for name, _, _ in found]
    return [task for task in found if names.count(task[0]) == 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds a folder for each key, of the same name")
    parser.add_argument("keys", type=Path, nargs="+", metavar="KEY.tsv")
    parser.add_argument("--bin", default="graphflow")
    parser.add_argument("--misses", action="store_true", help="list each wrong or missing file")
    args = parser.parse_args()
    totals = [0, 0, 0, 0]
    for key in args.keys:
        root, counts = args.corpora / key.stem, [0, 0, 0, 0]
        with tempfile.TemporaryDirectory() as scratch:
            for name, home, wanted in tasks(key, root):
                task = f"Add a required parameter `x` to `{name}` in {home}"
                place = ["--root", root, "--store", Path(scratch) / "index.db"]
                plan = json.loads(
                    subprocess.check_output([args.bin, *place, "--json", "plan", task])
                )
                writes = {path for step in plan["steps"] for path in step["writes"]}
                own = [1, len(writes & wanted), len(writes), len(wanted)]
                counts = [a + b for a, b in zip(counts, own, strict=True)]
                if args.misses and writes != wanted:
                    print(" ", name, "extra", writes - wanted, "missed", wanted - writes)
        totals = [a + b for a, b in zip(totals, counts, strict=True)]
        print(summary(key.stem, *counts))
    print(summary("all", *totals))


def summary(label: str, count: int, right: int, planned: int, wanted: int) -> str:
    precision, recall = 100 * right / max(planned, 1), 100 * right / max(wanted, 1)
    return f"{label:24}tasks {count:4}  precision {precision:5.1f}  recall {recall:5.1f}"


if __name__ == "__main__":
    main()
