#!/usr/bin/env python3
"""Enrich, rerank, compress, plan and run a workflow with a real model, under llama-server.

It prints what the model made of each, and fails if a step went on without the model.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import to_gguf
from questions import Json

SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
PATIENT = {"enabled": True, "timeoutMs": 300_000}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", default="crates", help="default: GraphFlow's source")
    parser.add_argument("--bin", default="target/release/graphflow")
    parser.add_argument("--gguf", type=Path, help=f"default: {SMALL_MODEL}, converted")
    parser.add_argument("--question", default="how is a class definition with its bases read")
    parser.add_argument("--task", default="Fix `shorten` so that it never ends in a space")
    return parser.parse_args()


def small_model() -> Path:
    target = Path("target/models") / f"{SMALL_MODEL.split('/')[1]}.gguf"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        to_gguf.convert(SMALL_MODEL, target)
    return target


def main() -> None:
    args = arguments()
    model, scratch = args.gguf or small_model(), tempfile.TemporaryDirectory()
    config, store = Path(scratch.name, "config.json"), Path(scratch.name, "index.db")
    keys = {
        "providers": {"openbmb": {"modelPath": str(model.absolute())}},
        "tiers": {"smart": {"provider": "openbmb"}},
        "planningPolicy": PATIENT,
    }

    warnings: list[str] = []

    def ask(*command: str, turned_on: str = "semanticEnrichment") -> Json:
        config.write_text(json.dumps({**keys, "graphPolicy": {turned_on: PATIENT}}))
        flags = ["--root", args.root, "--store", store, "--config", config, "--json"]
        started = time.monotonic()
        done = subprocess.run([args.bin, *flags, *command], capture_output=True, check=False)
        warnings[:] = done.stderr.decode().splitlines()
        print(f"\n== {' '.join(command)} ({turned_on}, {time.monotonic() - started:.1f} s)")
        print("".join(f"{line}\n" for line in warnings), end="")
        done.check_returncode()
        answer: Json = json.loads(done.stdout)
        return answer

    worked = {"enrich": ask("graph", "enrich", "--limit", "10")["enrichedCount"] > 0}
    print(ask("context", "map", "--max-tokens", "400")["text"])

    plain = ask("search", args.question)["symbols"]
    print(*(hit["name"] for hit in plain), sep=", ")
    reranked = ask("search", args.question, turned_on="reranking")["symbols"]
    print(*(hit["name"] for hit in reranked), sep=", ")
    worked["rerank"] = not warnings

    pack = ask("context", "preview", args.question, turned_on="compression")
    print(pack["text"])
    worked["compress"] = any(anchor.get("rewritten") for anchor in pack["anchors"])

    plan = ask("plan", args.task)
    print(*plan["reasons"], *plan["ideas"], sep="\n")
    for step in plan["steps"]:
        print(f"[{step['id']}] {step['task'].splitlines()[0]}: {', '.join(step['writes'])}")
    # A small model's steps may well be refused. Its reply must have been read, though.
    worked["plan"] = plan["planner"] != "graph" or "were refused" in plan["reasons"][-1]

    topic = json.dumps({"topic": "how `shorten` cuts text"})
    run = ask("run", "--workflow", "examples/research-review-write.yaml", "--input", topic)
    print(run["order"], run["usageByModel"], run["output"], sep="\n")
    worked["workflow"] = run["state"] == "completed"

    print(f"\n{worked}")
    raise SystemExit(not all(worked.values()))


if __name__ == "__main__":
    main()
