"""The checks of each classifier's own training: overtraining, calibration, importance, learning curve."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from evsel.config.analysis import Analysis
from evsel.records.checks import Diagnosis, Importance, LearningCurve, Losses, Points
from evsel.records.result import Result
from evsel.report.catalogue import Plot
from evsel.report.charts import Bars, BarSeries, Chart, Curves, Series, chart
from evsel.report.look import Look
from evsel.report.names import distinct_names
from evsel.report.rounding import significant, with_error
from evsel.report.sections import inputs
from evsel.report.sections.model import Block, Heading, Section
from evsel.report.tables.model import Cell, Column, Measured, Table

_OVERTRAINING = (
    "A small p-value means that a model scores its own training events better than others. No yield uses "
    "such scores, so this biases nothing. Forests, nearest neighbours and single trees may show it at "
    "their best. It costs performance once the held-out loss rises: then use fewer or shallower trees, or "
    "more simulation."
)
_CALIBRATION = (
    "If the points of the calibration plot lie on the diagonal, a score is the probability of signal, with "
    "the classes weighted as in training. If not, the cut still holds, but do not quote scores as such."
)


@dataclass(frozen=True)
class _Subject:
    """A classifier whose checks are shown."""

    name: str
    stem: str
    look: Look

    def plot(self, record: Chart, file: str, title: str) -> Plot:
        return chart(record, self.look, f"checks/{self.stem}/{file}", f"{title} of {self.name}", self.name)


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """One section with every check."""
    found, look, stems = result.checks, Look.of(analysis), distinct_names(result.classifiers)
    if not found.classifiers:
        return
    blocks: list[Block] = list(_overtraining(result))
    blocks += [_CALIBRATION] * bool(blocks)
    for name in found.classifiers:
        subject = _Subject(name, stems[name], look)
        if diagnosis := result.classifiers[name].training.diagnosis:
            blocks.append(list(_quick_plots(subject, diagnosis)))
    for name in found.classifiers:
        subject = _Subject(name, stems[name], look)
        if importance := found.probes.importances.get(name):
            blocks += _importance(subject, importance)
        if curve := found.probes.learning_curves.get(name):
            blocks += _learning_curve(subject, curve)
    blocks += inputs.blocks(found, analysis, look, stems)
    if not analysis.checks.are_wanted:
        blocks.append(
            "Costlier checks are off. To run them with the same models, set "
            "`checks: {importance: true, learning_curve: true, data_classifier: true}`."
        )
    summary = asdict(found)
    yield Section("Checks", blocks, {"checks": summary | summary.pop("probes")})


def _overtraining(result: Result) -> Iterator[Block]:
    columns = [Column("Classifier", "classifier"), Column("Training AUC", "train_auc", "number")]
    columns += [Column("Held-out AUC", "test_auc", "number")]
    for role in inputs.COLOURS:
        columns += [Column(f"Distance, {role}", f"{role}_distance", "number", 2)]
        columns += [Column("p-value", f"{role}_p_value", "chance")]
    rows: list[list[Cell]] = []
    for name, classifier in result.classifiers.items():
        if found := classifier.training.diagnosis:
            tests = [(found.overlays[role].distance, found.overlays[role].p_value) for role in inputs.COLOURS]
            rows.append([name, found.train_auc, found.test_auc, *tests[0], *tests[1]])
    if rows:
        caption = (
            "Training against held-out events, on a subsample. The distance is the largest gap between "
            "their cumulative distributions of the score (the weighted Kolmogorov-Smirnov test)."
        )
        yield from (Heading("Overtraining"), _OVERTRAINING, Table("overtraining", caption, columns, rows))


def _quick_plots(subject: _Subject, diagnosis: Diagnosis) -> Iterator[Plot]:
    score = subject.look.axis(subject.name, is_score=True).title
    series = []
    for role, overlay in diagnosis.overlays.items():
        n_bins, colour, name = len(overlay.train), inputs.COLOURS[role], role.capitalize()
        edges, centres = [i / n_bins for i in range(n_bins + 1)], [(i + 0.5) / n_bins for i in range(n_bins)]
        series.append(Series(f"{name}, training", edges, overlay.train, "steps", colour=colour))
        series.append(
            Series(f"{name}, held out", centres, overlay.test, "points", overlay.test_error, colour=colour)
        )
    yield subject.plot(Curves(score, "Fraction of events", series, (0, 1)), "overtraining", "Overtraining")
    if diagnosis.losses:
        yield subject.plot(_losses(diagnosis.losses), "loss", "Loss")
    if curve := diagnosis.calibration:
        ideal = Series("Perfect calibration", [0, 1], [0, 1], colour="0.4", dashed=True)
        record = Curves(
            score, "Share of signal, as trained", [ideal, _points("Held out", curve)], (0, 1), (0, 1)
        )
        yield subject.plot(record, "calibration", "Calibration")


def _points(label: str, points: Points) -> Series:
    return Series(label, points.x, points.y, "points", points.error)


def _losses(losses: Losses) -> Curves:
    series = [Series("Held out", losses.steps, losses.test)] * bool(losses.test)
    series.append(Series("Training", losses.steps, losses.train, dashed=True))
    return Curves(losses.unit, "Weighted log loss", series)


def _importance(subject: _Subject, found: Importance) -> Iterator[Block]:
    yield Heading(f"Features of {subject.name}")
    text = "The more AUC is lost when a feature is shuffled, the more the model relies on it. "
    if change := found.without_them:
        size = with_error(change.value, change.error)
        text += f"A model trained without these differs in AUC by {size}, so they could be dropped: "
    elif found.droppable:
        text += "It changes little for these: "
    yield text + (", ".join(found.droppable) or "No feature could be dropped") + "."
    record = inputs.shuffling(found.auc_loss, subject.look)
    plots = [subject.plot(record, "importance", "Permutation importance")]
    if found.shap:
        ranked = sorted(found.shap, key=lambda name: -found.shap[name])[: inputs.MOST_BARS]
        labels = [subject.look.axis(name).label for name in ranked]
        record = Bars("Mean |SHAP value|", labels, [BarSeries("", [found.shap[name] for name in ranked])])
        plots.append(subject.plot(record, "shap", "TreeSHAP importance"))
    yield plots
    columns = [Column("Feature", "feature"), Column("AUC lost if shuffled", "auc_loss", "measured")]
    rows: list[list[Cell]] = [
        [name, Measured(*loss), found.shap.get(name)] for name, loss in found.auc_loss.items()
    ]
    columns += [Column("Mean |SHAP value|", "shap", "number")]
    yield Table(f"importance_{subject.stem}", "What each feature does, on held-out events.", columns, rows)


def _learning_curve(subject: _Subject, curve: LearningCurve) -> Iterator[Block]:
    yield Heading(f"Learning curve of {subject.name}")
    if gain := curve.last_gain:
        finding = "more simulation would help" if gain.sign > 0 else "more simulation shows no clear gain"
        if curve.is_subsample:
            finding = (
                "the classifier has more events than that, so raise `checks.max_events` to see its own gain"
            )
        yield (
            f"The last doubling, to {significant(curve.test.x[-1])} training events, changes the AUC by "
            f"{with_error(gain.value, gain.error)}: {finding}."
        )
    series = [_points("Held out", curve.test), _points("Training", curve.train)]
    yield [
        subject.plot(Curves("Training events", "AUC", series, log_x=True), "learning_curve", "Learning curve")
    ]
