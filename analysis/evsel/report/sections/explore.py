"""Projections, clusters and anomalies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import Any

from evsel.config.analysis import Analysis
from evsel.config.methods import METHODS
from evsel.records.exploration import Anomalies, Clusters, Explored, Map, Projection
from evsel.records.result import Result
from evsel.report.catalogue import Plot
from evsel.report.charts import Chart, Curves, Matrix, Points, Scatter, Series, chart, name_label
from evsel.report.look import GREY, Look
from evsel.report.names import distinct_names
from evsel.report.sections.model import Block, Heading, Section
from evsel.report.tables import explore as tables

MOST_COMPONENTS = 6
MOST_LOADINGS = 20
MOST_COLOURS = 9


@dataclass(frozen=True)
class _Subject:
    """One method's record, and where its plots go."""

    name: str
    stem: str
    record: Explored
    look: Look
    classifier: str | None

    def plot(self, record: Chart, kind: str, title: str) -> Plot:
        return chart(record, self.look, f"explore/{self.stem}/{kind}", f"{self.name}: {title}")


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """What each method found."""
    if not result.explorations:
        return
    look, stems = Look.of(analysis), distinct_names(result.explorations)
    blocks: list[Block] = []
    for name, record in result.explorations.items():
        blocks += _blocks(_Subject(name, stems[name], record, look, analysis.explorations[name].score))
    numbers = {
        name: asdict(record, dict_factory=_without_maps) for name, record in result.explorations.items()
    }
    yield Section("Exploration", blocks, {"explore": numbers})


def _without_maps(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in fields if key not in ("map", "dendrogram", "k_distances")}


def _blocks(subject: _Subject) -> Iterator[Block]:
    record = subject.record
    yield Heading(f"{subject.name}: {METHODS[record.method].title}")
    drawn = f" The fit takes {record.n_fitted:,}, drawn by weight." * (record.n_fitted < record.n_events)
    events = f"{record.n_events:,} events of {', '.join(record.processes)} in the region {record.region}."
    yield " ".join([events + drawn, *record.notes])
    if record.projection:
        yield from _projection(subject, record.projection)
    if record.clusters:
        yield from _clusters(subject, record.clusters)
    if record.anomalies:
        yield from _anomalies(subject, record.anomalies)


def _projection(subject: _Subject, found: Projection) -> Iterator[Block]:
    if found.accuracy is not None:
        yield (
            f"The five nearest events on the map name the process with an accuracy of {found.accuracy:.3f}. "
            f"With all features it is {found.full_accuracy:.3f}, and by chance {found.chance:.3f}."
        )
    processes, shown = [subject.look.processes[name] for name in subject.record.processes], found.map
    groups = [_points(shown, number, each.label, each.colour) for number, each in enumerate(processes)]
    plots = [subject.plot(Scatter(*shown.titles, groups), "map", "the map by process")]
    if subject.classifier:
        title = subject.look.axis(subject.classifier, is_score=True).title
        scored = Scatter(*shown.titles, [Points("", shown.x, shown.y, shown.score)], title)
        plots.append(subject.plot(scored, "map_score", "the map by score"))
    if found.variance:
        numbers, sums = list(range(1, len(found.variance) + 1)), list(accumulate(found.variance))
        yield (
            f"The first two components hold {100 * sums[1]:.1f} % of the variance, and it takes "
            f"{sum(total <= 0.9 for total in sums) + 1} to pass 90 %."
        )
        yield tables.variance(subject.stem, found.variance)
        series = [Series("Each", numbers, found.variance, "points"), Series("Cumulative", numbers, sums)]
        curves = Curves("Component", "Share of the variance", series, y_range=(0, 1.05), y_marks=[0.9])
        plots.append(subject.plot(curves, "variance", "the variance of each component"))
    if found.loadings:
        plots.append(subject.plot(_loadings(subject.record.columns, found.loadings), "loadings", "loadings"))
    yield plots


def _loadings(columns: list[str], loadings: list[list[float]]) -> Matrix:
    """Of many columns, those that weigh most."""
    rows = [list(row) for row in zip(*loadings[:MOST_COMPONENTS], strict=True)]
    kept = sorted(sorted(range(len(rows)), key=lambda i: -sum(x * x for x in rows[i]))[:MOST_LOADINGS])
    limit = max(abs(x) for row in rows for x in row) or 1
    names, numbers = [name_label(columns[i]) for i in kept], [str(i + 1) for i in range(len(rows[0]))]
    return Matrix(names, numbers, [rows[i] for i in kept], "Loading", "", "Component", (-limit, limit))


def _points(
    shown: Map, number: int, label: str, colour: str | None = None, *, onwards: bool = False
) -> Points:
    own = [i for i, group in enumerate(shown.group) if group == number or (onwards and group > number)]
    return Points(label, [shown.x[i] for i in own], [shown.y[i] for i in own], colour=colour)


def _clusters(subject: _Subject, found: Clusters) -> Iterator[Block]:
    linkages, own = subject.record.tuning.linkages, subject.record.params.get("linkage", subject.name)
    yield tables.quality(subject.stem, (linkages or {}) | {str(own): found.quality})
    yield tables.clusters(subject.stem, subject.record, found)
    shown, n_clusters = found.map, len(found.clusters)
    groups = [_points(shown, i, f"Cluster {i + 1}") for i in range(min(n_clusters, MOST_COLOURS))]
    if n_clusters > MOST_COLOURS:
        groups[-1] = _points(shown, MOST_COLOURS - 1, "Smaller clusters", onwards=True)
    if found.noise:
        groups.append(_points(shown, -1, "Noise", GREY))
    scatter = Scatter(name_label(shown.titles[0]), name_label(shown.titles[1]), groups)
    yield [subject.plot(scatter, "map", "the clusters"), *_tuning(subject)]


def _tuning(subject: _Subject) -> Iterator[Plot]:
    tuning, params = subject.record.tuning, subject.record.params
    marks = [
        float(value) for key in ("n_clusters", "eps") if isinstance(value := params.get(key), int | float)
    ]
    if tuning.elbow:
        numbers = list(range(1, len(tuning.elbow) + 1))
        series = [Series("", numbers, tuning.elbow, kind, colour="black") for kind in ("line", "points")]
        curves = Curves("Clusters", "Within-cluster sum of k-means", series, x_marks=marks)
        yield subject.plot(curves, "elbow", "the elbow")
    if tuning.dendrogram:
        series = [Series("", across, up, colour="black") for across, up in tuning.dendrogram]
        yield subject.plot(Curves("Branch", "Distance at the merge", series), "dendrogram", "the dendrogram")
    if radii := tuning.k_distances:
        series = [Series("", [i / (len(radii) - 1) for i in range(len(radii))], radii)]
        title = f"Radius that holds {params['min_samples']} events"
        notes = [f"Knee: {tuning.suggested_eps:g}"]
        curves = Curves("Share of the events", title, series, y_marks=marks, notes=notes)
        yield subject.plot(curves, "k_distance", "the k-distance, with eps")


def _anomalies(subject: _Subject, found: Anomalies) -> Iterator[Block]:
    yield f"All events are scored. The {found.n_flagged:,} above {found.threshold:.3g} are flagged."
    yield tables.anomalies(subject.stem, found)
    looks = subject.look.processes
    series = [
        Series(looks[name].label, found.edges, shape, "steps", colour=looks[name].colour)
        for name, shape in found.shapes.items()
    ]
    curves = Curves("Anomaly score", "Share of the process", series, log_y=True, x_marks=[found.threshold])
    plots = [subject.plot(curves, "score", "the anomaly score"), *_tuning(subject)]
    if rates := {run.run: run.rate for run in found.runs if run.rate}:
        yield tables.runs(subject.stem, found)
        points = Series(
            "",
            list(rates),
            [rate.value for rate in rates.values()],
            "points",
            [rate.value - rate.low for rate in rates.values()],
            [rate.high - rate.value for rate in rates.values()],
        )
        plots.append(subject.plot(Curves("Run", "Share flagged", [points]), "runs", "the rate in each run"))
    yield plots
