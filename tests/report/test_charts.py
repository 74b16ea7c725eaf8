"""Positions are worked by hand from the records."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evsel.report.charts import Bars, BarSeries, Curves, Matrix, Points, Scatter, Series, chart
from evsel.report.look import Look
from evsel.report.plots import charts
from evsel.report.plots.files import save
from evsel.report.plots.lettering import Caption
from report.test_plots import bars, captions, legend, part

LONG = "max(jets.pt[abs(jets.eta) < 2.4]) / sum(jets.pt) + mass(a, b)"
CLOUD = np.random.default_rng(1).normal(size=(2, 900)).tolist()
CURVES = Curves(
    "Events",
    "Loss",
    [
        Series("line", [1, 10, 50, 100, 1000], [4, 3, None, 2, 1], errors=[0.2] * 5),
        Series("points", [1, 100], [1, 2], "points", [0.5, 0.25], errors_up=[1, 1]),
        Series("", [1, 30, 1000], [2, 3], "steps", [0.5, 0.5], dashed=True),
    ],
    log_x=True,
    x_marks=[20],
)
BARS = Bars(
    "Gain", [LONG, "pt", "eta"], [BarSeries("a", [3, -1, None], [1, 1, 1]), BarSeries("b", [1, 2, 3])]
)
MATRIX = Matrix([LONG, "Z"], ["top", LONG, "W"], [[0.9, 0.1, 0], [None, 0.3, 0.7]], "Share", "True", "Chosen")
RECORDS = [
    CURVES,
    BARS,
    MATRIX,
    Scatter("x", "y", [Points("a", *CLOUD), Points("b", *CLOUD[::-1])]),
    Scatter("x", "y", [Points("", *CLOUD, values=CLOUD[0])], "Score"),
    Bars("Pull", ["a", "b"], [BarSeries("", [0.3, -1], [1, 0.5])], x_marks=[-1, 1], as_points=True),
    Curves("x", "y", [Series("none", [None], [None])], log_y=True),
    Scatter("x", "y", []),
    Bars("x", [], [BarSeries("", [])]),
]


def drawn(record):
    plot = chart(record, Look(), "path", "title")
    return getattr(charts, plot.kind.removeprefix("charts."))(*plot.arguments)


@pytest.mark.parametrize("record", RECORDS)
def test_every_caption_lies_on_the_page(record, tmp_path):
    figure = drawn(record)
    save(figure, tmp_path / "chart.png")
    captions = figure.findobj(Caption)
    assert captions or record in RECORDS[-2:]  # which are empty
    for caption in captions:
        assert all(figure.bbox.contains(*corner) for corner in caption.get_window_extent().corners())


def test_a_chart_is_cached_by_its_content():
    keys = [chart(record, Look(), "path", "title").key for record in [*RECORDS, CURVES]]
    assert (len(set(keys)), keys[-1]) == (len(RECORDS), keys[0])


def test_curves_keep_gaps_and_uneven_errors():
    figure = drawn(CURVES)
    (axes,) = figure.axes
    assert_allclose(part(axes, "line").get_ydata(), [4, 3, np.nan, 2, 1])
    assert_allclose(bars(axes, "points errors"), [[0.5, 2], [1.75, 3]])
    assert (axes.get_xscale(), legend(figure)) == ("log", ["line", "points"])


def test_bars_start_at_zero():
    (axes,) = drawn(BARS).axes
    assert_allclose(part(axes, "b").get_xdata().reshape(-1, 3)[:, :2], [[0, 1], [0, 2], [0, 3]])
    assert_allclose(part(axes, "errors").get_xdata().reshape(-1, 3)[:2, :2], [[2, 4], [-2, 0]])


def test_matrix_numbers_each_known_cell():
    assert [text for text in captions(drawn(MATRIX)) if len(text) == 4 and text[1] == "."] == [
        *("0.90", "0.10", "0.00", "0.30", "0.70")
    ]
