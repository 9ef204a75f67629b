#!/usr/bin/env python3
"""Count the packs that quote or list every right function, and those that say they are unsure."""

from __future__ import annotations

from statistics import fmean
from typing import NamedTuple

import questions
from questions import Json

# The lines by which an anchor may be longer than the right function.
SPAN_SLACK = 10


class Pack(NamedTuple):
    is_unsure: bool
    is_listed: bool
    # `None` where no right line is long enough to tell.
    is_shown: bool | None
    tokens: int


def has(anchors: list[Json], path: str, start: int, end: int) -> bool:
    return any(
        anchor["path"] == path
        and anchor["startLine"] <= end <= anchor["endLine"]
        and anchor["endLine"] - anchor["startLine"] <= end - start + SPAN_SLACK
        for anchor in anchors
    )


def main() -> None:
    args = questions.parser(__doc__).parse_args()
    packs = []
    for row in questions.read(args.questions):
        also = [f"--also={guess}" for guess in row.get("also", [])]
        pack = questions.ask(args, row, ["context", "preview", "-", *also], row["query"])
        spans = [(gold["path"], *span) for gold in row["gold"] for span in gold["spans"]]
        wanted = questions.changed_lines(args.corpora / row["corpus"], row)
        quoted = [any(line in pack["text"] for line in lines) for lines in wanted]
        is_listed = all(has(pack["anchors"], *span) for span in spans)
        is_shown = all(quoted) if quoted else None
        packs.append(Pack(pack.get("unsure", False), is_listed, is_shown, pack["tokens"]))
    for name, kinds in (("all", [False, True]), ("sure", [False]), ("unsure", [True])):
        own = [pack for pack in packs if pack.is_unsure in kinds]
        if shown := [pack.is_shown for pack in own if pack.is_shown is not None]:
            print(
                f"{name}: {len(own)} packs, {fmean(pack.is_listed for pack in own):.1%} listed,",
                f"{fmean(shown):.1%} shown, {fmean(pack.tokens for pack in own):.0f} tokens",
            )


if __name__ == "__main__":
    main()
