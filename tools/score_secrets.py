#!/usr/bin/env python3
"""How many secrets GraphFlow shows, and how much it masks in code that should have none.

`misses` takes JSON lines with `path`, `text` and `secret`. `masks` lists every masked line of the
given projects, to be read.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from mcp_client import Server

# A shorter piece of a secret can also stand in the text around it.
PIECE = 8


def is_shown(secret: str, text: str, quote: str) -> bool:
    """Whether more than half of the secret is in the quote."""
    around = text.replace(secret, "")
    pieces = [secret[at : at + PIECE] for at in range(max(1, len(secret) - PIECE + 1))]
    own = [piece for piece in pieces if piece not in around] or [secret]
    return 2 * sum(piece in quote for piece in own) > len(own)


def misses(binary: Path, forms: Path) -> None:
    rows = [json.loads(line) for line in forms.read_text(encoding="utf-8").splitlines()]
    shown, refused = 0, 0
    with tempfile.TemporaryDirectory() as root:
        for number, row in enumerate(rows):
            path = Path(root, str(number), row["path"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(row["text"], encoding="utf-8")
        with Server(binary, Path(root)) as server:
            for number, row in enumerate(rows):
                arguments = {"anchors": [f"{number}/{row['path']}"]}
                call = {"name": "graphflow_preview_context", "arguments": arguments}
                result = server.request("tools/call", call)
                quote = result["content"][0]["text"]
                refused += bool(result.get("isError"))
                if is_shown(row["secret"], row["text"], quote):
                    shown += 1
                    print(f"{row['path']}: {row['text'][:200]!r}")
    print(f"shown: {shown} of {len(rows)}; in files that are never quoted: {refused}")


def masks(binary: Path, roots: list[Path]) -> None:
    files, total = 0, 0
    for root in roots:
        with tempfile.TemporaryDirectory() as folder:
            command = [str(binary), "--root", str(root), "--store", f"{folder}/index.db", "--json"]
            output = subprocess.check_output([*command, "graph", "inspect"])
        inspection = json.loads(output)
        files += inspection["nodeTypeCount"]["File"]
        for file in inspection["masked"]:
            lines = (root / file["path"]).read_text(encoding="utf-8", errors="replace").split("\n")
            for line in file["lines"]:
                total += 1
                print(f"{root.name}/{file['path']}:{line}: {lines[line - 1].strip()[:160]}")
    print(f"masked: {total} lines in {files} files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default="target/release/graphflow")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("misses").add_argument("forms", type=Path)
    commands.add_parser("masks").add_argument("roots", type=Path, nargs="+")
    args = parser.parse_args()
    if args.command == "misses":
        misses(args.bin, args.forms)
    else:
        masks(args.bin, args.roots)


if __name__ == "__main__":
    main()
