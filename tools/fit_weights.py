#!/usr/bin/env python3
"""Fit the ranking's weights to a question set, and score them on repositories left out of the fit.

Every question is asked whole, and by its first line.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import questions
from questions import Json

Vector = NDArray[np.float64]

# These express rules, such as "an exact name comes first", which bug reports cannot teach.
NOT_FITTED = {"exact", "focus", "meaning", "verbatim"}
HITS = {"files": 40, "symbols": 80}
CUTOFFS = {"files": (1, 5), "symbols": (5, 10)}
SPAN_SLACK = 10
SHRINKAGE = 0.002


@dataclass
class Case:
    """One question's candidates: a row of signals for each, and which of them are right."""

    repo: str
    is_title: bool
    signals: Vector
    is_gold: NDArray[np.bool_]
    gold_count: int


def is_gold(hit: Json, row: Json) -> bool:
    own = [gold for gold in row["gold"] if gold["path"] == hit["path"]]
    if "startLine" not in hit:
        return bool(own)
    first, last = hit["startLine"], hit["endLine"]
    spans = [span for gold in own for span in gold["spans"]]
    return any(first <= end <= last <= first + end - start + SPAN_SLACK for start, end in spans)


def make_case(row: Json, is_title: bool, hits: list[Json], names: list[str], level: str) -> Case:
    signals = np.zeros((len(hits), len(names)))
    for at, hit in enumerate(hits):
        for signal in hit["signals"]:
            if signal["signal"] in names:
                signals[at, names.index(signal["signal"])] = hit["roleFactor"] * signal["value"]
    count = sum(1 if level == "files" else len(gold["spans"]) for gold in row["gold"])
    return Case(row["repo"], is_title, signals, np.array([is_gold(h, row) for h in hits]), count)


def fit(cases: list[Case]) -> Vector:
    """Non-negative weights that make the right candidates likeliest under a softmax."""
    cases = [case for case in cases if case.is_gold.any()]
    signals = np.concatenate([case.signals for case in cases])
    sizes = [len(case.is_gold) for case in cases]
    starts = np.cumsum([0, *sizes[:-1]])
    wanted = np.concatenate([case.is_gold / case.is_gold.sum() for case in cases])

    def loss(weights: Vector) -> tuple[float, Vector]:
        scores = signals @ weights
        totals = np.add.reduceat(np.exp(scores), starts)
        chances = np.exp(scores) / np.repeat(totals, sizes)
        value = (np.log(totals).sum() - wanted @ scores) / len(cases)
        gradient = signals.T @ (chances - wanted) / len(cases)
        return value + SHRINKAGE / 2 * weights @ weights, gradient + SHRINKAGE * weights

    start = np.ones(signals.shape[1])
    best = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start), tol=1e-6)
    return np.asarray(best.x)


def is_hit(case: Case, weights: Vector, cutoff: int) -> bool:
    best = np.argsort(-(case.signals @ weights), kind="stable")[:cutoff]
    return bool(case.is_gold[best].sum() >= min(cutoff, case.gold_count))


def cross_validate(cases: list[Case], level: str, without: int | None = None) -> str:
    """Scores each repository with weights fitted to all the others."""
    if without is not None:
        cases = [
            Case(c.repo, c.is_title, np.delete(c.signals, without, 1), c.is_gold, c.gold_count)
            for c in cases
        ]
    repos = {case.repo for case in cases}
    weights = {repo: fit([case for case in cases if case.repo != repo]) for repo in repos}
    figures = []
    for label, is_title in (("whole", False), ("titles", True)):
        for cutoff in CUTOFFS[level]:
            hits = [is_hit(c, weights[c.repo], cutoff) for c in cases if c.is_title == is_title]
            figures.append(f"{label}@{cutoff} {100 * np.mean(hits):.1f}")
    return "  ".join(figures)


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--ablate", action="store_true", help="also score without each signal")
    args = parser.parse_args()

    rows = questions.read(args.questions)
    asked = [(row, is_title) for row in rows for is_title in (False, True)]

    def answer(row: Json, is_title: bool) -> Json:
        query = row["query"].strip().split("\n")[0] if is_title else row["query"]
        search = ["search", "-", "--explain", "--limit", str(max(HITS.values()))]
        return questions.ask(args, row, search, query)

    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(answer, *zip(*asked, strict=True)))
    for level, count in HITS.items():
        found = {s["signal"] for one in answers for hit in one[level] for s in hit["signals"]}
        names = sorted(found - NOT_FITTED)
        cases = [
            make_case(row, is_title, one[level][:count], names, level)
            for (row, is_title), one in zip(asked, answers, strict=True)
        ]
        cases = [case for case in cases if case.gold_count]
        weights = fit(cases)
        print(f"{level}, cross-validated: {cross_validate(cases, level)}")
        for at, name in enumerate(names):
            without = f"  without it: {cross_validate(cases, level, at)}" if args.ablate else ""
            print(f"  {name:14}{weights[at] / weights.sum():.3f}{without}")


if __name__ == "__main__":
    main()
