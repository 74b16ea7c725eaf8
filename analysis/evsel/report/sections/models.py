"""What the training found: searches, the holdout, confusion matrices, rules and rectangular cuts."""

from __future__ import annotations

import json
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from evsel.config.analysis import Analysis
from evsel.records.result import Result
from evsel.records.training import Bound, Classification, SearchResult
from evsel.report.charts import Matrix, chart, name_label
from evsel.report.look import Look
from evsel.report.names import distinct_names
from evsel.report.rounding import threshold
from evsel.report.sections.model import Block, Heading, Listing, Section
from evsel.report.tables.model import Cell, Column, Measured, Table

MOST_LINES = 200
"""Of a tree on the page."""
MOST_TIES = 5


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """One section for all classifiers that have any of these."""
    blocks: list[Block] = list(_holdout(result))
    summary: dict[str, dict[str, Any]] = {}
    stems = distinct_names(result.classifiers)
    for name, classifier in result.classifiers.items():
        training, stem = classifier.training, stems[name]
        if training.search:
            blocks += search_blocks(name, stem, training.search)
            summary.setdefault("search", {})[name] = _choices(training.search)
        if training.classification:
            blocks += _classes(name, stem, training.classification, Look.of(analysis))
        if training.rules:
            blocks += _rules(name, training.rules[0])
        # A score that is decorrelated is no longer a box.
        if training.bounds and not analysis.classifiers[name].decorrelate:
            boxes = [
                {
                    "category": category.name,
                    "fold": fold,
                    "threshold": edges[0],
                    "cuts": box(bounds, edges[0]),
                }
                for category in classifier.cut.categories
                for fold, (bounds, edges) in enumerate(zip(training.bounds, category.edges, strict=True))
            ]
            blocks += _boxes(name, stem, boxes, has_categories=len(classifier.cut.categories) > 1)
            summary.setdefault("rectangular_cuts", {})[name] = boxes
    if blocks:
        yield Section("Inside the models", blocks, summary)


def box(bounds: Sequence[Bound], score: float) -> dict[str, dict[str, Any]]:
    """The cuts that a threshold stands for: `at_least`, `below` and `exists` for each feature."""
    cuts: dict[str, dict[str, Any]] = {}
    for bound in bounds:
        if bound.score < score:
            own = cuts.setdefault(bound.feature, {"at_least": None, "below": None, "exists": None})
            if bound.value is None:
                own["exists"] = bound.test == "exists"
            else:
                own["at_least" if bound.test == ">=" else "below"] = bound.value
    return cuts


def _holdout(result: Result) -> Iterator[Block]:
    rows: list[list[Cell]] = [
        [
            name,
            held.n_events,
            Measured(held.auc, held.auc_error),
            Measured(held.others_auc, held.others_auc_error),
        ]
        for name, classifier in result.classifiers.items()
        if (held := classifier.training.holdout)
    ]
    if rows:
        columns = [Column("Classifier", "classifier"), Column("Events", "n_events", "count")]
        columns += [
            Column("AUC", "auc", "measured"),
            Column("AUC of the other folds", "others_auc", "measured"),
        ]
        yield Heading("Holdout")
        yield (
            "No model was trained or tuned on these events. If their AUC is clearly the lower one, your "
            "choices have followed fluctuations of the other folds; quote this one. It stays free of your "
            "choices only until you change a setting because of it."
        )
        yield Table("holdout", "The events that are held out of all training.", columns, rows)


def _spelt(candidate: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} {value if isinstance(value, str) else json.dumps(value)}" for key, value in candidate.items()
    )


def _choices(search: SearchResult) -> list[dict[str, Any]]:
    return [
        {"best": search.candidates[choice.best], "ties": [search.candidates[tie] for tie in choice.ties]}
        for choice in search.choices
    ]


def search_blocks(name: str, stem: str, search: SearchResult) -> Iterator[Block]:
    n_folds, wins = len(search.choices), Counter(choice.best for choice in search.choices)
    ties = Counter(tie for choice in search.choices for tie in choice.ties)
    ((best, n_wins),) = wins.most_common(1)
    rows: list[tuple[tuple[float, float], list[Cell]]] = []
    for number, candidate in enumerate(search.candidates):
        trials = [t for choice in search.choices for t in choice.trials if t.candidate == number]
        share = max(trial.share for trial in trials)
        known = [(t.mean, t.spread or 0) for t in trials if t.share == share and t.mean is not None]
        value = Measured(*map(statistics.fmean, zip(*known, strict=True))) if known else None
        rank = float("inf") if value is None else value.value * (1 if search.is_loss else -1)
        rows.append(((-share, rank), [_spelt(candidate), value, wins[number], ties[number], share]))
    close = [n for n in range(len(search.candidates)) if n != best and 2 * (wins[n] + ties[n]) > n_folds]
    listed = "; ".join(_spelt(search.candidates[number]) for number in close[:MOST_TIES])
    more = f"; and {len(close) - MOST_TIES} more" * (len(close) > MOST_TIES)
    yield Heading(f"Search for {name}")
    yield (
        f"Each fold's model takes the best of {len(rows)} candidates, by cross-validation among its own "
        f"training folds. {n_wins} of {n_folds} chose {_spelt(search.candidates[best])}. "
        + (
            f"In most folds these tie with the best: {listed}{more}."
            if close
            else "No other ties in most folds."
        )
    )
    columns = [Column("Candidate", "candidate"), Column(search.metric, "metric", "measured")]
    columns += [Column("Chosen", "n_chosen", "count"), Column("Tied", "n_tied", "count")]
    columns += [Column("Share of events", "share", "number", 2)]
    caption = (
        "The metric, with its spread over the inner folds, and in how many folds a candidate was chosen or "
        "lay within that spread of the best. One that successive halving dropped saw only some events."
    )
    yield Table(f"search_{stem}", caption, columns, [row for _, row in sorted(rows, key=lambda row: row[0])])


def _classes(name: str, stem: str, found: Classification, look: Look) -> Iterator[Block]:
    labels = [look.processes[c].label if c in look.processes else name_label(c) for c in found.classes]
    matrix = Matrix(
        labels, labels, found.confusion, "Share of the true class", "True", "Most probable", (0, 1)
    )
    yield Heading(f"Classes of {name}")
    yield [chart(matrix, look, f"checks/{stem}/confusion", f"Confusion matrix of {name}", name)]
    columns = [Column("True class", "class"), *(Column(c, f"as_{c}", "number") for c in found.classes)]
    rows: list[list[Cell]] = [[c, *row] for c, row in zip(found.classes, found.confusion, strict=True)]
    yield Table(f"confusion_{stem}", "The share of each class by its most probable class.", columns, rows)
    columns = [
        Column("Fold", "fold", "count"),
        Column("Accuracy", "accuracy", "number"),
        Column("F1", "f1", "number"),
    ]
    rows = [[fold, *pair] for fold, pair in enumerate(zip(found.fold_accuracy, found.fold_f1, strict=True))]
    yield Table(f"accuracy_{stem}", "Out of fold, with F1 averaged over the classes.", columns, rows)


def _rules(name: str, rules: str) -> Iterator[Block]:
    lines = rules.splitlines()
    yield Heading(f"Rules of {name}")
    yield "The tree of fold 0, with each leaf's score and training events. `summary.json` has all folds."
    yield Listing(
        "\n".join(
            lines[:MOST_LINES] + [f"… and {len(lines) - MOST_LINES} more lines"] * (len(lines) > MOST_LINES)
        )
    )


def _boxes(name: str, stem: str, boxes: Sequence[dict[str, Any]], *, has_categories: bool) -> Iterator[Block]:
    missing = {None: "passes", True: "fails", False: "alone passes"}
    rows: list[list[Cell]] = [
        [
            f"{each['category']}, " * has_categories + f"{each['fold']} at {threshold(each['threshold'])}",
            feature,
            *(None if cut[end] is None else f"{cut[end]:.7g}" for end in ("at_least", "below")),
            missing[cut["exists"]],
        ]
        for each in boxes
        for feature, cut in each["cuts"].items()
    ]
    yield Heading(f"Rectangular cuts of {name}")
    if not rows:
        yield "At the chosen threshold nothing is cut."
        return
    columns = [Column("Fold", "fold"), Column("Feature", "feature"), Column("At least", "at_least")]
    columns += [Column("Below", "below"), Column("If missing", "missing")]
    caption = "The cuts that each fold's threshold stands for. Their scatter shows how well they are known."
    yield Table(f"cuts_{stem}", caption, columns, rows, is_grouped=True)
