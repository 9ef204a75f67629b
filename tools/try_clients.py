#!/usr/bin/env python3
"""Install GraphFlow into real clients, and have each list its MCP servers.

CLIENTS is a folder with the `claude`, `codex`, `gemini` and `opencode` programs. Each runs with an
empty environment, a temporary home and no network, which takes Linux's user namespaces.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

# Codex lists what is configured, and starts nothing.
EXPECTED = {
    "claude": r"graphflow: .* Connected",
    "codex": r"graphflow .* enabled",
    "gemini": r"graphflow: .* Connected",
    "opencode": r"graphflow connected",
}


def approve(client: str, home: Path, project: Path) -> None:
    """What a user would answer when the client asks about the project."""
    files = {
        "claude": (
            ".claude.json",
            json.dumps(
                {
                    "projects": {
                        str(project): {
                            "hasTrustDialogAccepted": True,
                            "enabledMcpjsonServers": ["graphflow"],
                        }
                    }
                }
            ),
        ),
        "codex": (".codex/config.toml", f'[projects."{project}"]\ntrust_level = "trusted"\n'),
        "gemini": (".gemini/trustedFolders.json", json.dumps({str(project): "TRUST_FOLDER"})),
    }
    if client in files:
        name, text = files[client]
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


def works(client: str, scope: list[str], clients: Path, binary: Path) -> bool:
    scratch = tempfile.TemporaryDirectory()
    home, project = (Path(scratch.name, name).resolve() for name in ["home", "my project"])
    home.mkdir()
    subprocess.run(["git", "init", "--quiet", project], check=True)
    approve(client, home, project)
    node = Path(shutil.which("node") or "node").parent
    variables = {"HOME": str(home), "PATH": f"{node}:/usr/bin:/bin"}

    def run(*command: str | Path) -> str:
        done = subprocess.run(
            ["unshare", "--map-root-user", "--net", *command],
            cwd=project,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
            check=False,
        )
        return re.sub(r"\x1b\[[0-9;]*m", "", done.stdout)

    run(binary, "install", client, "--yes", *scope)
    installed = run(clients / client, "mcp", "list")
    run(binary, "uninstall", client, "--yes", *scope)
    uninstalled = run(clients / client, "mcp", "list")
    is_right = bool(re.search(EXPECTED[client], installed)) and "graphflow" not in uninstalled
    version = run(clients / client, "--version").splitlines()[-1]
    print(client, version, *scope, "ok" if is_right else f"FAILED\n{installed}\n{uninstalled}")
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", type=Path, metavar="CLIENTS")
    parser.add_argument("--bin", type=Path, default=Path("target/release/graphflow"))
    args = parser.parse_args()
    results = [
        works(client, scope, args.clients.absolute(), args.bin.absolute())
        for client in EXPECTED
        for scope in [[], ["--user"]]
    ]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
