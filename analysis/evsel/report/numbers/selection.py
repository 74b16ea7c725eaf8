"""Grids of the plots that every analysis has. Each function takes the arguments of its plot."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from evsel.config.criteria import CRITERIA
from evsel.records.counts import Correlations, Distribution, Shapes
from evsel.records.numbers import POISSON, Grid, Series, Value
from evsel.records.selection import ClassifierResult, Roc
from evsel.report.look import Look
from evsel.report.numbers.parts import bins, cells, fractions, points, with_errors, within

_FLOW = "folded into the outer bins"


def plot_distribution(record: Distribution, look: Look, notes: Sequence[str] = ()) -> Iterator[Grid]:
    """Events in each bin, never divided by its width."""
    series = [
        with_errors(name, values, record.process_errors.get(name))
        for name, values in record.processes.items()
    ]
    if record.prediction is not None:
        name = _own("prediction", record)
        series.append(with_errors(name, record.prediction, record.prediction_error, "stat and syst"))
    if record.data and record.data_low and record.data_high:
        series.append(within(_own("data", record), record.data, record.data_low, record.data_high, POISSON))
    about: dict[str, float | str] = {
        "quantity": "events",
        "region": record.region,
        "stage": f"{record.stage} the cut",
        "overflow": _FLOW,
    }
    if notes:
        about["notes"] = "; ".join(notes)
    if record.blinding != "none":
        about["blinded"] = record.blinding
    if shapes := [name for name, process in look.processes.items() if process.has_unknown_yield]:
        about["scaled to a sum of 1"] = ", ".join(shapes)
    yield Grid("", bins(look.axis(record.variable, is_score=record.is_score), record.edges), series, about)


def _own(name: str, record: Distribution) -> str:
    return _own(f"total {name}", record) if name in record.processes else name


def plot_shapes(record: Shapes, look: Look) -> Iterator[Grid]:
    """The fraction of each class in each bin."""
    yield Grid(
        "",
        bins(look.axis(record.variable, is_score=record.is_score), record.edges),
        [
            with_errors("signal", record.signal, record.signal_error),
            with_errors("background", record.background, record.background_error),
        ],
        {"quantity": "fraction of events", "region": "signal", "overflow": _FLOW},
    )


def plot_correlations(record: Correlations, look: Look) -> Iterator[Grid]:
    """A row for each pair of features."""
    values: list[Value] = [value for row in record.matrix for value in row]
    yield Grid(
        "",
        cells("First feature", record.features, "Second feature", record.features),
        [Series("linear correlation", values)],
        {"class": record.role, "region": "signal"},
    )


def plot_roc(rocs: Mapping[str, Roc], look: Look) -> Iterator[Grid]:
    """A grid for each classifier."""
    for name, roc in rocs.items():
        yield Grid(
            name,
            points("Signal efficiency", roc.signal_efficiency),
            [
                Series("background efficiency", list(roc.background_efficiency)),
                Series("lowest of the folds", list(roc.fold_low)),
                Series("highest of the folds", list(roc.fold_high)),
            ],
            {"classifier": name, "AUC": roc.auc, "AUC error": roc.auc_error},
        )


def plot_figure_of_merit(name: str, record: ClassifierResult, look: Look) -> Iterator[Grid]:
    """The figure of merit at each threshold, and the cut of each fold."""
    merit = [point.figure_of_merit for point in record.curve]
    errors = [point.figure_of_merit_error for point in record.curve]
    series = [
        with_errors(CRITERIA[look.criterion].merit.name, merit, errors),
        Series("meets the floors", [int(point.meets_floors) for point in record.curve]),
    ]
    yield from _against_threshold(name, record, series)


def plot_efficiency(name: str, record: ClassifierResult, look: Look) -> Iterator[Grid]:
    """Efficiencies and purity at each threshold, and the cut of each fold."""
    series = [
        fractions("signal efficiency", [point.efficiency for point in record.curve]),
        fractions("background efficiency", [point.background_efficiency for point in record.curve]),
        fractions("purity", [point.purity for point in record.curve]),
    ]
    yield from _against_threshold(name, record, series)


def _against_threshold(name: str, record: ClassifierResult, series: list[Series]) -> Iterator[Grid]:
    thresholds, cut = [point.threshold or 0.0 for point in record.curve], record.cut
    yield Grid("", points("Threshold", thresholds), series, {"classifier": name})
    yield Grid(
        "cuts",
        points("Fold", range(len(cut.thresholds))),
        [Series("threshold", list(cut.thresholds))],
        {"classifier": name, "pooled threshold": cut.pooled_threshold},
    )
