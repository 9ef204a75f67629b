#!/usr/bin/env python3
"""Time a chain and a fan-out of trivial nodes, durably logged, beside LangGraph with SQLite."""

from __future__ import annotations

import argparse
import json
import operator
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph


class Total(TypedDict):
    total: Annotated[int, operator.add]


def parents(shape: str, count: int) -> list[list[str]]:
    """What each node depends on. The last of a fan-out joins the others."""
    if shape == "chain":
        return [[f"n{at - 1}"] if at else [] for at in range(count)]
    return [[], *(["n0"] for _ in range(count - 2)), [f"n{at}" for at in range(1, count - 1)]]


def ours(binary: str, shape: str, count: int, folder: Path) -> float:
    """A whole process: it starts, reads and checks the file, runs it and prints the result."""
    nodes = [
        {"id": f"n{at}", "kind": "set", "set": {"total": "1"}, "dependsOn": before}
        for at, before in enumerate(parents(shape, count))
    ]
    file = folder / "workflow.json"
    file.write_text(json.dumps({"state": {"total": {"reducer": "sum"}}, "nodes": nodes}))
    started = time.perf_counter()
    printed = subprocess.check_output(
        [binary, "--root", folder, "--json", "run", "--workflow", file]
    )
    elapsed = time.perf_counter() - started
    run = json.loads(printed)
    log = subprocess.check_output([binary, "--root", folder, "runs", "events", run["runId"]])
    assert run["channels"]["total"] == count == log.count(b'"succeeded"')
    return elapsed


def langgraph(shape: str, count: int, folder: Path) -> float:
    """Only `invoke`: Python has started, and the graph is compiled."""
    graph = StateGraph(Total)
    for at, before in enumerate(parents(shape, count)):
        graph.add_node(f"n{at}", lambda state: {"total": 1})
        graph.add_edge(before if len(before) > 1 else (before or [START])[0], f"n{at}")
    with SqliteSaver.from_conn_string(str(folder / "checkpoints.db")) as saver:
        compiled = graph.compile(checkpointer=saver)
        started = time.perf_counter()
        state = compiled.invoke(
            {"total": 0}, {"configurable": {"thread_id": "1"}, "recursion_limit": count + 1}
        )
        elapsed = time.perf_counter() - started
    assert state["total"] == count
    return elapsed


def median(times: int, measure: Callable[..., float], *given: object) -> float:
    def once() -> float:
        with tempfile.TemporaryDirectory() as folder:
            return measure(*given, Path(folder))

    return statistics.median(once() for _ in range(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/graphflow")
    binary = parser.parse_args().bin
    for shape in ["chain", "fan-out"]:
        small, large = (median(9, ours, binary, shape, count) for count in [1_000, 10_000])
        theirs = median(3, langgraph, shape, 1_000)
        print(
            f"{shape}: 1,000 nodes {1e3 * small:.0f} ms, LangGraph {1e3 * theirs:.0f} ms "
            f"({theirs / small:.0f}x); 10,000 nodes {1e3 * large:.0f} ms ({large / small:.1f}x)"
        )


if __name__ == "__main__":
    main()
