"""The tables of an exploration. `stem` is the method's name, safe for a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate

from evsel.records.exploration import Anomalies, Clusters, Explored, Oddity, Quality
from evsel.report.tables.model import Cell, Column, Table

MOST_ROWS = 30


def variance(stem: str, shares: Sequence[float]) -> Table:
    """The share of each principal component."""
    columns = [
        Column("Component", "component", "count"),
        Column("Share", "share", "number"),
        Column("Cumulative", "cumulative", "number"),
    ]
    rows = list(zip(range(1, MOST_ROWS + 1), shares, accumulate(shares), strict=False))
    return Table(f"explore_{stem}_variance", "The variance along the principal components.", columns, rows)


def quality(stem: str, partitions: Mapping[str, Quality]) -> Table:
    """The measures of each partition."""
    columns = [
        Column("Partition", "partition"),
        Column("Silhouette", "silhouette", "number"),
        Column("Within-cluster sum", "within_sum", "number"),
        Column("Adjusted Rand index", "adjusted_rand", "number"),
    ]
    rows = [(name, each.silhouette, each.within_sum, each.adjusted_rand) for name, each in partitions.items()]
    caption = (
        "How well the clusters are set apart, and how well they follow the processes. 1 is best for both."
    )
    return Table(f"explore_{stem}_quality", caption, columns, rows).without_empty_columns()


def clusters(stem: str, record: Explored, found: Clusters) -> Table:
    """The size, the composition and the typical values of the largest clusters."""
    named = {str(i + 1): each for i, each in enumerate(found.clusters[:MOST_ROWS])}
    named |= {"noise": found.noise} if found.noise else {}
    columns = [
        Column("Cluster", "cluster"),
        Column("Events", "n_events", "count"),
        Column("Share", "share", "number"),
        *(Column(name, f"share_{name}", "number", 2) for name in record.processes),
        *(Column(name, f"median_{name}", "number") for name in record.features),
    ]
    rows: list[list[Cell]] = [
        [name, each.n_events, each.share, *each.composition.values(), *each.medians]
        for name, each in named.items()
    ]
    caption = "Each cluster's share of the weight, the share of each process in it, and its median features."
    return Table(
        f"explore_{stem}_clusters", caption + _cut_short(len(found.clusters), "largest"), columns, rows
    )


def anomalies(stem: str, found: Anomalies) -> Table:
    """The oddest events. Ids are text, which no format rounds."""
    parts = list(dict.fromkeys(part for each in found.ranked for part in each.origin.id))
    columns = [
        Column("Rank", "rank", "count"),
        Column("Score", "score", "number"),
        Column("Sample", "sample"),
        *(Column(part, f"id_{part}") for part in parts),
        Column("File", "file"),
        Column("Entry", "entry", "count"),
        Column("Oddest features", "oddities"),
    ]
    rows: list[list[Cell]] = [
        [
            *(rank, each.score, each.origin.sample),
            *(str(each.origin.id[part]) if part in each.origin.id else None for part in parts),
            *(each.origin.file, each.origin.entry, "; ".join(map(_in_words, each.oddities))),
        ]
        for rank, each in enumerate(found.ranked, 1)
    ]
    caption = "The oddest events. In brackets: the distance from the median, in robust standard deviations."
    return Table(f"explore_{stem}_anomalies", caption, columns, rows).without_empty_columns()


def runs(stem: str, found: Anomalies) -> Table:
    """The runs that stand out most."""
    columns = [
        Column("Run", "run"),
        Column("Events", "n_events", "count"),
        Column("Flagged", "n_flagged", "count"),
        Column("Rate", "rate", "fraction"),
        Column("p-value", "p_value", "chance"),
    ]
    ranked = sorted(found.runs, key=lambda run: (run.p_value, -run.n_flagged / run.n_events))[:MOST_ROWS]
    rows = [(str(run.run), run.n_events, run.n_flagged, run.rate, run.p_value) for run in ranked]
    caption = "Flagged data by run. The p-value is that of an excess, corrected for the number of runs."
    return Table(f"explore_{stem}_runs", caption + _cut_short(len(found.runs), "oddest"), columns, rows)


def _in_words(oddity: Oddity) -> str:
    if oddity.value is None:
        return f"{oddity.feature} is missing"
    return f"{oddity.feature} = {oddity.value:.4g} ({oddity.deviation:+.1f})"


def _cut_short(n_rows: int, which: str) -> str:
    return f" These are the {MOST_ROWS} {which} of {n_rows:,}; summary.json has all." * (n_rows > MOST_ROWS)
