#!/usr/bin/env python3
"""Time questions with no episodes stored and with many, in turns, within one run.

Each of the repository's latest commits becomes a completed run, and every fourth also leaves a
lesson on its first file. `learn nightly` then reflects on them, and its ranking is used.
"""

from __future__ import annotations

import argparse
import json
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from mcp_client import Server
from questions import Json

Commit = tuple[str, list[str]]
QUESTIONS = 100


def run(root: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode(errors="replace")


def commits(root: Path, count: int) -> list[Commit]:
    log = run(root, "git", "log", "--no-merges", f"-{count}", "--name-only", "--format=%x00%B%x00")
    fields = log.split("\0")[1:]
    pairs = zip(fields[::2], fields[1::2], strict=True)
    return [(message.strip() or "Fix", paths.split()) for message, paths in pairs][::-1]


def events(task: str, paths: list[str]) -> list[Json]:
    details = {"goal": task, "kind": "fix"}
    node = {"id": "1", "kind": "task", "prompt": task, "writes": paths, "metadata": details}
    return [
        {"type": "started", "workflow": {"name": task, "nodes": [node]}},
        {"type": "claimed", "node": "1", "lease": {"token": "t", "agent": "", "expires": 0}},
        {"type": "succeeded", "node": "1", "token": "t", "output": None},
    ]


def store_runs(root: Path, binary: Path, past: list[Commit]) -> None:
    lessons = [
        {"text": f"Learned from: {message[:300]}", "about": [{"path": paths[0]}]}
        for message, paths in past[::4]
        if paths
    ]
    (root / "graphflow.lessons.jsonl").write_text("\n".join(map(json.dumps, lessons)))
    run(root, binary, "lessons", "import")
    ranked = [{"path": f"other/{place}.py", "plain": 0.2 / place} for place in range(1, 21)]
    with closing(sqlite3.connect(root / ".git/graphflow/memory.db")) as db, db:
        for number, (task, paths) in enumerate(past):
            name = f"run-{number}"
            db.execute("INSERT INTO runs (id, checkout) VALUES (?, ':')", [name])
            rows = [(name, number, json.dumps(event)) for event in events(task, paths)]
            db.executemany("INSERT INTO events (run, time, event) VALUES (?, ?, ?)", rows)
            seen = {"ranked": ranked, "seen in 1": {"changed": paths, "reported": number}}
            notes = [(name, key, json.dumps(value)) for key, value in seen.items()]
            db.executemany("INSERT INTO baselines VALUES (?, ?, ?)", notes)


def compare(name: str, sides: list[Callable[[str], object]], questions: list[str]) -> None:
    times: list[list[float]] = [[] for _ in sides]
    for question in questions:
        for ask, own in zip(sides, times, strict=True):
            started = time.perf_counter()
            ask(question)
            own.append(1000 * (time.perf_counter() - started))
    none, many = map(median, times)
    print(f"{name:24} {none:6.1f} ms {many:6.1f} ms {many / none:5.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("target/release/graphflow"))
    parser.add_argument("--episodes", type=int, default=10_000)
    args = parser.parse_args()
    binary, scratch = args.bin.absolute(), tempfile.TemporaryDirectory()
    roots = [Path(scratch.name, name) for name in ["none", "many"]]
    for root in roots:
        run(Path(), "git", "clone", "--quiet", "--shared", args.repository, root)
        run(root, binary, "index")
    past = commits(roots[1], args.episodes + QUESTIONS)
    store_runs(roots[1], binary, past[:-QUESTIONS])
    started = time.perf_counter()
    print(run(roots[1], binary, "learn", "nightly"), f"in {time.perf_counter() - started:.1f} s")

    messages = [message for message, _ in past[-QUESTIONS:]]
    hits = [json.loads(run(roots[0], binary, "search", "--json", "--", one)) for one in messages]
    names = [hit["symbols"][0]["name"] for hit in hits if hit["symbols"]]
    with Server(binary, roots[0]) as none, Server(binary, roots[1]) as many:

        def over_mcp(tool: str, key: str, server: Server, text: str) -> str:
            return server.call(tool, {key: text})

        for name, tool, key, asked in [
            ("MCP, a name", "preview_context", "query", names),
            ("MCP, a message", "preview_context", "query", messages),
            ("MCP, a plan", "plan", "task", [f"Fix {one.splitlines()[0]}" for one in messages]),
        ]:
            compare(name, [partial(over_mcp, tool, key, one) for one in [none, many]], 3 * asked)
    command = [binary, "context", "preview", "--json", "--"]
    compare("CLI, a message", [partial(run, root, *command) for root in roots], messages)


if __name__ == "__main__":
    main()
