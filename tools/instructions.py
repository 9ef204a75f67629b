#!/usr/bin/env python3
"""Count the instructions of a cold index and of questions, which a noisy machine does not change.

It needs Valgrind, which is about fifty times as slow, so give it a small project.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

QUESTION = "how is an error reported"


def count(command: list[str | Path], scratch: Path) -> int:
    counts = scratch / "counts"
    valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no"]
    subprocess.run(
        [*valgrind, f"--cachegrind-out-file={counts}", *command], check=True, capture_output=True
    )
    total = re.search(r"^summary: (\d+)", counts.read_text(), re.MULTILINE)
    assert total
    return int(total[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("target/release/graphflow"))
    parser.add_argument("--against", type=Path, metavar="JSON", help="an earlier run's output")
    parser.add_argument("--slack", type=float, default=3, help="the rise that passes, in percent")
    args = parser.parse_args()
    commands = {
        "cold index": ["index"],
        "index with nothing changed": ["index"],
        "question": ["context", "preview", QUESTION],
    }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        start = [args.bin.absolute(), "--root", args.folder, "--store", scratch / "index.db"]
        counts = {label: count([*start, *words], scratch) for label, words in commands.items()}
    print(json.dumps(counts, indent=2))
    earlier: dict[str, int] = json.loads(args.against.read_text()) if args.against else {}
    rises = {label: 100 * (counts[label] / before - 1) for label, before in earlier.items()}
    if worse := [f"{label} by {rise:.1f}%" for label, rise in rises.items() if rise > args.slack]:
        raise SystemExit(f"More instructions: {', '.join(worse)}")


if __name__ == "__main__":
    main()
