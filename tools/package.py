#!/usr/bin/env python3
"""Pack built programs as an archive, npm packages and a VSIX, and try them outside the checkout."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
LAUNCHER = REPOSITORY / "packaging/npm"
EXTENSION = REPOSITORY / "integrations/vscode"
NOTICES = [REPOSITORY / "LICENSE", REPOSITORY / "viewer/dist/viewer-licences.txt"]
PROGRAMS = ["graphflow", "graphflow-mcp"]
# As Node.js names them.
PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"]
SOURCE = "def tax_for(amount):\n    return amount * 0.19\n"


def run(*command: str | Path, cwd: Path, stdin: str = "") -> str:
    program = shutil.which(str(command[0])) or command[0]
    done = subprocess.run(
        [program, *command[1:]],
        cwd=cwd,
        input=stdin,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    return done.stdout


def npm_pack(files: list[Path], manifest: dict[str, Any], out: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for file in [*files, *NOTICES]:
            (shutil.copytree if file.is_dir() else shutil.copy)(file, folder / file.name)
        (folder / "package.json").write_text(json.dumps(manifest, indent=2))
        return out / run("npm", "pack", "--silent", "--pack-destination", out, cwd=folder).strip()


def pack(programs: list[Path], platform: str, version: str, out: Path) -> list[Path]:
    """Returns the archive, the platform's package and the launcher's."""
    name = f"graphflow-{version}-{platform}"
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, name).mkdir()
        for file in [*programs, *NOTICES, REPOSITORY / "README.md"]:
            shutil.copy(file, Path(scratch, name))
        kind = "zip" if platform.startswith("win32") else "gztar"
        archive = Path(shutil.make_archive(str(out / name), kind, scratch, name))
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    (out / f"{archive.name}.sha256").write_text(f"{digest}  {archive.name}\n", newline="\n")

    manifest = {**json.loads((LAUNCHER / "package.json").read_text()), "version": version}
    del manifest["scripts"], manifest["devDependencies"]
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        # npm checks it against the workflow that publishes.
        manifest["repository"] = {"type": "git", "url": f"git+https://github.com/{repository}.git"}
    system, processor = platform.split("-")
    shared = manifest.keys() & {"description", "license", "version", "repository"}
    own = {key: manifest[key] for key in sorted(shared)}
    own |= {"name": f"{manifest['name']}-{platform}", "os": [system], "cpu": [processor]}
    manifest["optionalDependencies"] = {f"{manifest['name']}-{one}": version for one in PLATFORMS}
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=LAUNCHER)
    run("npm", "run", "build", cwd=LAUNCHER)
    launcher = npm_pack([LAUNCHER / "dist", REPOSITORY / "README.md"], manifest, out)
    return [archive, npm_pack(programs, own, out), launcher]


def pack_extension(program: Path, platform: str, version: str, out: Path) -> Path:
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=EXTENSION)
    run("npm", "run", "build", cwd=EXTENSION)
    vsix = out / f"graphflow-{version}-{platform}.vsix"
    manifest = {**json.loads((EXTENSION / "package.json").read_text()), "version": version}
    del manifest["scripts"], manifest["devDependencies"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copytree(REPOSITORY / "viewer/dist", folder / "dist")
        for file in [program, EXTENSION / "dist/extension.js"]:
            shutil.copy(file, folder / "dist")
        for file in [REPOSITORY / "LICENSE", EXTENSION / "README.md"]:
            shutil.copy(file, folder)
        (folder / "package.json").write_text(json.dumps(manifest, indent=2))
        vsce = EXTENSION / "node_modules/@vscode/vsce/vsce"
        flags = ["--no-dependencies", "--allow-missing-repository", "--target", platform]
        run("node", vsce, "package", *flags, "--out", vsix, cwd=folder)
    return vsix


def try_main_job(command: list[str | Path], server: list[str | Path], project: Path) -> None:
    (project / "tax.py").write_text(SOURCE)
    if SOURCE not in run(*command, "context", "preview", "tax_for", cwd=project):
        raise SystemExit(f"{command} did not quote the source")
    client = {"name": "package", "version": "1"}
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}
    call = {"name": "graphflow_preview_context", "arguments": {"query": "tax_for"}}
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    pipe, program = subprocess.PIPE, shutil.which(str(server[0])) or server[0]
    with subprocess.Popen([program, *server[1:]], cwd=project, stdin=pipe, stdout=pipe) as child:
        assert child.stdin and child.stdout
        for message in messages:
            child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        child.stdin.flush()
        reply = next(one for one in map(json.loads, child.stdout) if one.get("id") == 2)
    if "return amount" not in json.loads(reply["result"]["content"][0]["text"])["summary"][0]:
        raise SystemExit(f"{server} did not quote the source")


def try_installed(archive: Path, packages: list[Path], suffix: str) -> None:
    with tempfile.TemporaryDirectory(prefix="graphflow é ") as scratch:
        unpacked, plain, with_npm = (Path(scratch, name) for name in ["bin", "plain", "npm"])
        plain.mkdir()
        with_npm.mkdir()
        shutil.unpack_archive(archive, unpacked)
        cli, server = (next(unpacked.glob(f"*/{name}{suffix}")) for name in PROGRAMS)
        try_main_job([cli], [server], plain)
        (with_npm / "package.json").write_text("{}")
        run("npm", "install", "--offline", "--no-audit", "--no-fund", *packages, cwd=with_npm)
        npx: list[str | Path] = ["npx", "--offline"]
        try_main_job([*npx, "graphflow-cli"], [*npx, "graphflow-mcp"], with_npm)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=REPOSITORY / "target/release")
    parser.add_argument("--out", type=Path, default=REPOSITORY / "target/packages")
    args = parser.parse_args()
    cargo = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())
    platform = run("node", "-p", "process.platform + '-' + process.arch", cwd=REPOSITORY).strip()
    suffix, out = ".exe" if sys.platform == "win32" else "", args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    programs = [args.programs / f"{name}{suffix}" for name in PROGRAMS]
    version = cargo["workspace"]["package"]["version"]
    archive, *packages = pack(programs, platform, version, out)
    try_installed(archive, packages, suffix)
    print(archive, *packages, pack_extension(programs[0], platform, version, out), sep="\n")


if __name__ == "__main__":
    main()
