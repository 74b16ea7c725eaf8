"""What the search of a classifier or of a calibration chose."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from evsel.records.training import SearchResult
from evsel.report.sections.model import Block, Heading
from evsel.report.tables.model import Cell, Column, Measured, Table

MOST_TIES = 5


def choices(search: SearchResult) -> list[dict[str, Any]]:
    """The best candidate of each fold and its ties, for `summary.json`."""
    return [
        {"best": search.candidates[choice.best], "ties": [search.candidates[tie] for tie in choice.ties]}
        for choice in search.choices
    ]


def blocks(name: str, stem: str, search: SearchResult) -> Iterator[Block]:
    """The usual choice in words, and every candidate in a table."""
    n_folds, spelt = len(search.choices), list(map(_spelt, search.candidates))
    wins = Counter(choice.best for choice in search.choices)
    ties = Counter(tie for choice in search.choices for tie in choice.ties)
    ((best, n_wins),) = wins.most_common(1)
    close = [text for n, text in enumerate(spelt) if n != best and 2 * (wins[n] + ties[n]) > n_folds]
    listed = "; ".join(close[:MOST_TIES]) + f"; and {len(close) - MOST_TIES} more" * (len(close) > MOST_TIES)
    yield Heading(f"Search for {name}")
    yield (
        f"Each fold's model takes the best of {len(spelt)} candidates, by cross-validation among its own "
        f"training folds. {n_wins} of {n_folds} chose {spelt[best]}. "
        + (f"In most folds these tie with the best: {listed}." if close else "No other ties in most folds.")
    )
    columns = [Column("Candidate", "candidate"), Column(search.metric, "metric", "measured")]
    columns += [Column("Chosen", "n_chosen", "count"), Column("Tied", "n_tied", "count")]
    columns += [Column("Share of events", "share", "number", 2)]
    rows: list[list[Cell]] = [
        [spelt[n], metric, wins[n], ties[n], share] for n, share, metric in _ranked(search)
    ]
    caption = (
        "The metric, with its spread over the inner folds, and in how many folds a candidate was chosen or "
        "lay within that spread of the best. One that successive halving dropped saw only some events."
    )
    yield Table(f"search_{stem}", caption, columns, rows)


def _spelt(candidate: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} {value if isinstance(value, str) else json.dumps(value)}" for key, value in candidate.items()
    )


def _ranked(search: SearchResult) -> list[tuple[int, float, Measured | None]]:
    """Each candidate, the largest share of events that it saw, and its mean metric there; the best first."""
    found = []
    for number in range(len(search.candidates)):
        trials = [trial for choice in search.choices for trial in choice.trials if trial.candidate == number]
        share = max(trial.share for trial in trials)
        known = [(t.mean, t.spread or 0) for t in trials if t.share == share and t.mean is not None]
        found.append((number, share, Measured(*map(fmean, zip(*known, strict=True))) if known else None))
    sign = 1 if search.is_loss else -1
    return sorted(found, key=lambda each: (-each[1], sign * each[2].value if each[2] else float("inf")))
