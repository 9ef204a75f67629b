#!/usr/bin/env python3
"""How often Claude Code's hook adds source to a question, and how often from a right file."""

from __future__ import annotations

import json
import subprocess

import questions


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    args = parser.parse_args()
    rows, added, right = questions.read(args.questions)[:: args.every], 0, 0
    for row in rows:
        questions.ask(args, row, ["index"], "")
        root, store = args.corpora / row["corpus"], args.stores / f"{row['corpus']}.db"
        pack = subprocess.run(
            [args.bin, "--root", root, "--store", store, "hook", "claude"],
            input=json.dumps({"prompt": row["query"]}),
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout
        added += bool(pack)
        right += any(f"## {gold['path']}#" in pack for gold in row["gold"])
    print(f"added to {added} of {len(rows)}; quoted a right file in {right}")


if __name__ == "__main__":
    main()
