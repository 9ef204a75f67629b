#!/usr/bin/env python3
"""Load an HTTP server on a copy of FOLDER: 50 clients while files change, then 1 and 2 cores."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
EDIT_EVERY = 25


class Client:
    def __init__(self, address: str) -> None:
        self.connection = http.client.HTTPConnection(address, timeout=60)

    def preview(self, query: str) -> str:
        params = {"name": "graphflow_preview_context", "arguments": {"query": query}}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        self.connection.request("POST", "/mcp", json.dumps(call).encode(), HEADERS)
        result = json.load(self.connection.getresponse())["result"]
        assert not result.get("isError"), result
        return str(result["content"][0]["text"])

    def megabytes(self) -> int:
        self.connection.request("GET", "/metrics")
        lines = self.connection.getresponse().read().decode().splitlines()
        line = next(line for line in lines if line.startswith("graphflow_resident_bytes"))
        return int(line.split()[1]) >> 20


@contextlib.contextmanager
def server(binary: str, root: Path) -> Iterator[str]:
    command = [binary, "--root", str(root), "mcp", "--http", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield urlsplit(process.stdout.readline()).netloc
        finally:
            process.kill()


def drive(
    address: str, clients: int, seconds: float, ask: Callable[[Client, int, int], object]
) -> list[float]:
    """Each request's time. A failure of any ends the benchmark."""
    end = time.monotonic() + seconds

    def work(number: int) -> list[float]:
        client, times = Client(address), list[float]()
        while (started := time.monotonic()) < end:
            ask(client, number, len(times))
            times.append(time.monotonic() - started)
        return times

    with ThreadPoolExecutor(clients) as pool:
        return [one for times in pool.map(work, range(clients)) for one in times]


def soak(binary: str, root: Path, queries: list[str], seconds: int) -> None:
    edits: list[str] = []

    def ask(client: Client, number: int, turn: int) -> None:
        if (number + turn) % EDIT_EVERY:
            assert "## " in client.preview(random.choice(queries))
            return
        name = f"load_{number}_{len(edits)}"
        (root / f"load_{number}.py").write_text(f"def {name}():\n    return 1\n")
        edits.append(name)
        assert f"def {name}()" in client.preview(name), f"{name} is stale"

    with server(binary, root) as address:
        times, memory = [], []
        for _ in range(5):
            times += drive(address, 50, seconds / 5, ask)
            memory.append(Client(address).megabytes())
    slow = statistics.quantiles(times, n=100)[98]
    print(f"{len(times)} answers and {len(edits)} edits in {seconds} s, with no error, none stale")
    print(f"median {statistics.median(times):.2f} s, 99th percentile {slow:.2f} s; MB {memory}")


def throughput(binary: str, root: Path, queries: list[str], cores: list[int]) -> float:
    """The clients share the server's cores."""
    os.sched_setaffinity(0, cores)
    with server(binary, root) as address:
        rates = [
            len(drive(address, 8, 6, lambda client, *_: client.preview(random.choice(queries)))) / 6
            for _ in range(4)
        ]
    return statistics.median(rates[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", default="target/release/graphflow")
    parser.add_argument("--seconds", type=int, default=300, help="0 leaves the long run out")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(args.folder, Path(scratch, "project"), symlinks=True))
        calls = subprocess.check_output(
            [args.bin, "--root", root, "graph", "export", "--format", "calls"]
        )
        random.seed(1)
        names = random.sample([json.loads(line)["name"] for line in calls.splitlines()], 900)
        queries = names[:300] + [" ".join(names[at : at + 2]) for at in range(300, 900, 2)]
        if args.seconds:
            soak(args.bin, root, queries, args.seconds)
        cores = sorted(os.sched_getaffinity(0))
        one, two = (throughput(args.bin, root, queries, cores[:count]) for count in [1, 2])
        print(f"{one:.0f} answers a second on one core, {two:.0f} on two ({two / one:.2f}x)")


if __name__ == "__main__":
    main()
