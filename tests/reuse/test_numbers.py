"""The numbers of the general charts."""

from evsel.records.numbers import Coordinate, Error
from evsel.report.charts import Bars, BarSeries, Curves, Matrix, Points, Scatter, Series, chart
from evsel.report.look import Look
from evsel.report.numbers.contents import numbers_of


def grids(record):
    return numbers_of(chart(record, Look(), "a", "A")).tables


def test_each_curve_keeps_its_own_points_and_errors():
    steps = Series("train", [0, 1, 3], [5, None], "steps", [1, None], [2, None])
    binned, line = grids(Curves("score", "events", [steps, Series("test", [0.5], [4])]))
    assert (binned.name, binned.coordinates) == ("train", [Coordinate("score", edges=[0, 1, 3])])
    assert binned.series[0].errors == [Error("uncertainty", [1, None], [2, None])]
    assert (line.coordinates[0].values, line.series[0].values, line.series[0].errors) == ([0.5], [4], [])


def test_bars_cells_and_points_keep_their_labels():
    (bars,) = grids(Bars("Gain", ["a", "b"], [BarSeries("", [1, 2], [0.1, 0.2])]))
    assert (bars.coordinates[0].values, bars.series[0].name) == (["a", "b"], "Gain")
    (matrix,) = grids(Matrix(["r", "s"], ["a", "b", "c"], [[1, 2, 3], [4, 5, 6]], "share"))
    cells = zip(*(each.values for each in [*matrix.coordinates, *matrix.series]), strict=True)
    assert list(cells)[2:4] == [("r", "c", 3), ("s", "a", 4)]
    (points,) = grids(Scatter("u", "v", [Points("one", [1], [2], [3])], "w"))
    assert [(each.name, each.values) for each in points.series] == [("v", [2]), ("w", [3])]
