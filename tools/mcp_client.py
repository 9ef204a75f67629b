"""Talks to `graphflow mcp` with nothing in between, so that its times are the server's own."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Self

from questions import Json


class Server:
    def __init__(self, binary: Path, root: Path) -> None:
        command: list[str | Path] = [binary, "--root", root, "mcp"]
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last_id = 0
        client = {"name": "speed", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})
        self.call("index", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()

    def send(self, message: Json) -> None:
        assert self.child.stdin
        self.child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.child.stdin.flush()

    def request(self, method: str, params: Json) -> Json:
        assert self.child.stdout
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        replies = map(json.loads, self.child.stdout)
        result: Json = next(one for one in replies if one.get("id") == self.last_id)["result"]
        return result

    def call(self, tool: str, arguments: Json) -> str:
        result = self.request("tools/call", {"name": f"graphflow_{tool}", "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise SystemExit(f"graphflow_{tool} failed: {text}")
        return text

    def stop(self) -> int:
        """Returns its peak memory, in bytes."""
        assert self.child.stdin
        self.child.stdin.close()
        return os.wait4(self.child.pid, 0)[2].ru_maxrss * 1024
