#!/usr/bin/env python3
"""Replay each repository's latest commits, with learning off and on.

A commit's message is the question, asked of the tree and the history of its parent. The answer is
the indexed files that it changed and did not add. Merges, and commits with no such file, are left
out. Nothing in the repositories is changed.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from questions import Json

TOP = 5


class Clone:
    def __init__(self, source: Path, scratch: Path, binary: str) -> None:
        self.root, self.scratch, self.binary = scratch / "tree", scratch, binary
        subprocess.run(["git", "clone", "--quiet", "--shared", source, self.root], check=True)
        for name, is_on in [("off", False), ("on", True)]:
            (scratch / name).write_text(json.dumps({"learningPolicy": {"enableFlywheel": is_on}}))

    def git(self, *args: str) -> str:
        done = subprocess.run(["git", *args], cwd=self.root, stdout=subprocess.PIPE, check=True)
        return done.stdout.decode(errors="replace")

    def ask(self, learning: str, *command: str, stdin: str = "") -> Json:
        store, config = self.scratch / "index.db", self.scratch / learning
        flags: list[str | Path] = ["--root", self.root, "--store", store, "--config", config]
        done = subprocess.run(
            [self.binary, *flags, "--json", *command],
            input=stdin.encode(),
            stdout=subprocess.PIPE,
            check=True,
        )
        answer: Json = json.loads(done.stdout)
        return answer

    def changed_by(self, commit: str) -> list[str]:
        """Its files that are in the index, in git's order."""
        listed = self.git(
            "diff-tree", "-r", "-z", "--name-only", "--diff-filter=MD", "--no-commit-id", commit
        )
        groups = self.ask("on", "graph", "inspect")["skipped"]
        skipped = [path for group in groups for path in group["paths"]]
        folders = tuple(path for path in skipped if path.endswith("/"))
        paths = listed.split("\0")[:-1]
        return [path for path in paths if path not in skipped and not path.startswith(folders)]


def replay(clone: Clone, commit: str, scores: dict[str, list[float]]) -> None:
    clone.git("checkout", "--quiet", "--force", f"{commit}^")
    clone.ask("on", "index")
    changed, message = clone.changed_by(commit), clone.git("log", "-1", "--format=%B", commit)
    if not changed or not message.strip():
        return
    for learning in ["off", "on"]:
        hits = clone.ask(learning, "search", "-", "--limit", str(TOP), stdin=message)["files"]
        found = [hit["path"] in changed for hit in hits]
        scores[f"file@5 {learning}"].append(sum(found) == len(changed))
        scores[f"recall@5 {learning}"].append(sum(found) / len(changed))
        scores[f"first hit {learning}"].append(any(found[:1]))
    first, *others = changed
    if others:
        impact = clone.ask("on", "graph", "impact", f"./{first}", "--max-tokens", "100")
        named = [one["path"] for one in impact["definitions"][0].get("coChanges", [])][:TOP]
        right = [path in others for path in named]
        scores["others: any named"].append(any(right))
        scores["others: share named"].append(sum(right) / len(others))
        scores["others: precision"].extend(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPOSITORY")
    parser.add_argument("--bin", default="graphflow", help="the binary to ask")
    parser.add_argument("--commits", type=int, default=200)
    args = parser.parse_args()
    for source in args.repositories:
        scores: dict[str, list[float]] = defaultdict(list)
        with tempfile.TemporaryDirectory() as scratch:
            clone = Clone(source.absolute(), Path(scratch), args.bin)
            latest = clone.git(
                "rev-list", "--no-merges", "--min-parents=1", f"-{args.commits}", "HEAD"
            ).split()
            for commit in reversed(latest):
                replay(clone, commit, scores)
        print(f"{source} at {latest[0][:10]}")
        for name, values in sorted(scores.items()):
            print(f"  {name:20} {100 * fmean(values or [0]):5.1f}  of {len(values)}")


if __name__ == "__main__":
    main()
