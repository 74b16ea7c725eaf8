"""What the training found: searches, the holdout, confusion matrices, rules and rectangular cuts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from evsel.config.analysis import Analysis
from evsel.records.result import Result
from evsel.records.selection import Cut
from evsel.records.training import Bound, Classification
from evsel.report.charts import Matrix, chart, name_label
from evsel.report.look import Look
from evsel.report.names import distinct_names
from evsel.report.rounding import threshold
from evsel.report.sections import search
from evsel.report.sections.model import Block, Heading, Listing, Section
from evsel.report.tables.model import Cell, Column, Measured, Table

MOST_LINES = 200
"""Of a tree on the page."""


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """One section for all classifiers that have any of these."""
    blocks: list[Block] = list(_holdout(result))
    summary: dict[str, dict[str, Any]] = {}
    stems = distinct_names(result.classifiers)
    for name, classifier in result.classifiers.items():
        training, stem = classifier.training, stems[name]
        if training.search:
            blocks += search.blocks(name, stem, training.search)
            summary.setdefault("search", {})[name] = search.choices(training.search)
        if training.classification:
            blocks += _classes(name, stem, training.classification, Look.of(analysis))
        if training.rules:
            blocks += _rules(name, training.rules[0])
        # A score that is decorrelated is no longer a box.
        if training.bounds and not analysis.classifiers[name].decorrelate:
            boxes = _boxes_of(training.bounds, classifier.cut)
            blocks += _boxes(name, stem, boxes, has_categories=len(classifier.cut.categories) > 1)
            summary.setdefault("rectangular_cuts", {})[name] = boxes
    if blocks:
        yield Section("Inside the models", blocks, summary)


def _boxes_of(bounds: Sequence[Sequence[Bound]], cut: Cut) -> list[dict[str, Any]]:
    return [
        {"category": category.name, "fold": fold, "threshold": edges[0], "cuts": _box(own, edges[0])}
        for category in cut.categories
        for fold, (own, edges) in enumerate(zip(bounds, category.edges, strict=True))
    ]


def _box(bounds: Sequence[Bound], score: float) -> dict[str, dict[str, Any]]:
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
    rest = [f"… and {len(lines) - MOST_LINES} more lines"] * (len(lines) > MOST_LINES)
    yield Listing("\n".join(lines[:MOST_LINES] + rest))


def _boxes(name: str, stem: str, boxes: Sequence[dict[str, Any]], *, has_categories: bool) -> Iterator[Block]:
    missing = {None: "passes", True: "fails", False: "alone passes"}
    rows: list[list[Cell]] = [
        [
            f"{each['category']}, " * has_categories + f"{each['fold']} at {threshold(each['threshold'])}",
            feature,
            cut["at_least"],
            cut["below"],
            missing[cut["exists"]],
        ]
        for each in boxes
        for feature, cut in each["cuts"].items()
    ]
    yield Heading(f"Rectangular cuts of {name}")
    if not rows:
        yield "At the chosen threshold nothing is cut."
        return
    columns = [Column("Fold", "fold"), Column("Feature", "feature")]
    columns += [Column("At least", "at_least", "number", 7), Column("Below", "below", "number", 7)]
    columns += [Column("If missing", "missing")]
    caption = "The cuts that each fold's threshold stands for. Their scatter shows how well they are known."
    yield Table(f"cuts_{stem}", caption, columns, rows, is_grouped=True)
