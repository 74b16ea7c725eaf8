"""Heights and error bars are worked by hand from `handmade.distribution`."""

from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.patches import StepPatch
from numpy.testing import assert_allclose
from PIL import Image

from evsel.records.counts import Correlations
from evsel.report.labels import spans
from evsel.report.look import Look
from evsel.report.plots.correlations import plot_correlations
from evsel.report.plots.files import save
from evsel.report.plots.lettering import Caption
from evsel.report.plots.performance import plot_efficiency, plot_figure_of_merit, plot_roc
from evsel.report.plots.rulers import Rulers, linear_ticks, log_ticks
from evsel.report.plots.shapes import plot_shapes
from evsel.report.plots.stack import plot_distribution
from report.handmade import SAMPLES, SIMULATED, bump, classifier, distribution, settings, shapes, spectrum

LOOK = Look.of(settings())
NAN = np.nan


def part(axes, name):
    (artist,) = (child for child in axes.get_children() if child.get_label() == name)
    return artist


def tops(axes, name):
    return part(axes, name).get_data().values


def bars(axes, name):
    return part(axes, name).get_ydata().reshape(-1, 3)[:, :2]


def captions(figure):
    return [caption.text for caption in figure.findobj(Caption)]


def legend(figure):
    return [caption.text for caption in figure.findobj(Caption) if caption.get_gid() == "legend"]


def test_stack_has_the_smallest_background_lowest_and_signal_on_top():
    figure = plot_distribution(distribution({"ggH": [5, 1], "Z": [10, 20], "W": [5, 4]}, [16, 25]), LOOK)
    main, ratio = figure.axes
    assert [tops(main, name).tolist() for name in ("W", "Z", "ggH")] == [[5, 4], [15, 24], [20, 25]]
    assert_allclose(tops(main, "uncertainty"), [22, 27.5])
    assert_allclose(bars(main, "data errors"), [[12, 20], [20, 30]])
    assert_allclose(part(ratio, "data").get_ydata(), [0.8, 1])
    assert_allclose(bars(ratio, "data errors"), [[0.6, 1], [0.8, 1.2]])
    assert_allclose(part(ratio, "uncertainty").get_data().baseline, [0.9, 0.9])
    assert (main.get_ylabel(), ratio.get_xlabel()) == ("Events / 4 GeV", r"$m_\mathrm{vis}$ [GeV]")
    assert {"CMS", "Open Data", "11.5 fb$^{-1}$ (8 TeV)", "Region: high mt"} <= set(captions(figure))


def test_small_signal_is_also_a_line_scaled_by_a_round_number():
    processes = {"ggH": [1, 2], "Z": [1000, 500]}
    assert not any("×" in entry for entry in legend(plot_distribution(distribution(processes), LOOK)))
    figure = plot_distribution(distribution(processes, region="signal"), LOOK)
    assert_allclose(tops(figure.axes[0], "ggH, scaled"), [200, 400])
    assert r"$gg \to H \to \tau\tau$ × 200" in legend(figure)


def test_signal_of_unknown_yield_is_not_stacked():
    look = Look.of(settings(samples=SAMPLES | {"ggH": {"role": "signal", "files": "a", "yield": "unknown"}}))
    record = distribution({"ggH": [0.2, 0.8], "Z": [100, 50]}, prediction=[100, 50], region="signal")
    assert legend(plot_distribution(record, look)) == [
        r"$Z \to \tau\tau$",
        "ggH (arbitrary scale)",
        "Uncertainty",
    ]


def test_unequal_bins_are_divided_by_their_width():
    main, _ = plot_distribution(distribution({"Z": [8, 8]}, [4, 16], edges=[0, 2, 10]), LOOK).axes
    assert_allclose(tops(main, "Z"), [4, 1])
    assert_allclose(bars(main, "data errors"), [[1, 3], [1.5, 2.5]])
    assert main.get_ylabel() == "Events / GeV"


def test_negative_bins_hang_below_zero_and_give_no_ratio():
    figure = plot_distribution(distribution({"Z": [10, 1, 0], "W": [-2, -3, 0]}, [8, 1, 2]), LOOK)
    main, ratio = figure.axes
    assert_allclose(tops(main, "prediction"), [8, -2, 0])
    assert_allclose(part(main, "W, negative").get_data().baseline, [-2, -3, 0])
    assert main.get_ylim()[0] < -3
    assert_allclose(part(ratio, "data").get_ydata(), [1, NAN, NAN])
    assert "Prediction ≤ 0 in 2 bins (×)" in captions(figure)


@pytest.mark.parametrize(("negative", "is_noted"), [(-0.05, False), (-2, True)])
def test_negative_bins_are_noted_only_where_they_show(negative, is_noted):
    figure = plot_distribution(distribution({"Z": [10, 8], "W": [3, negative]}), LOOK)
    assert ("less negative yields" in str(captions(figure))) == is_noted


def test_ratio_beyond_the_panel_is_marked():
    _, ratio = plot_distribution(distribution({"Z": [10, 1]}, [10, 9]), LOOK).axes
    assert part(ratio, "above").get_xdata().tolist() == [6]


def test_blinded_data_leave_no_ratio_panel_and_no_legend_entry():
    figure = plot_distribution(spectrum(seen=False, blinding="all"), LOOK)
    assert len(figure.axes) == 1
    assert "Data" not in legend(figure)
    assert "Data blinded" in captions(figure)


@pytest.mark.parametrize(("process", "expected", "n_panels"), [("ggH", 1, 1), ("ggH", 90, 2), ("Z", 1, 2)])
def test_only_a_trace_of_signal_alone_gives_no_ratio(process, expected, n_panels):
    assert len(plot_distribution(distribution({process: [expected, 0]}, [90, 10]), LOOK).axes) == n_panels


def test_blinded_bins_are_shaded_and_empty():
    figure = plot_distribution(distribution({"Z": [9, 9, 9]}, [9, None, 9], blinding="bins"), LOOK)
    for axes in figure.axes:
        assert np.isfinite(tops(axes, "blinded")).tolist() == [False, True, False]
        assert np.isfinite(part(axes, "data").get_ydata()).tolist() == [True, False, True]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    "record",
    [
        distribution({"Z": [0, 0]}, [0, 0]),
        distribution({"Z": [-1, -2]}, [0, 3]),
        distribution({"ggH": [1, 0]}),
        distribution({}, [3]),
        distribution({}, [None, None], blinding="bins"),
        replace(distribution({}, [1, 2]), data=None, data_low=None, data_high=None, blinding="all"),
        distribution({"Z": [1e-9, 1e9]}, [0, 1e9], edges=[1e-7, 2e-7, 3e-7]),
    ],
)
def test_degenerate_content_has_a_finite_axis(record, log):
    figure = plot_distribution(record, Look.of(settings(variables={"m_vis": {"log": log}})))
    figure.canvas.draw()
    low, high = figure.axes[0].get_ylim()
    assert -np.inf < low < high < np.inf


def crowded(n_processes, label, style, *, log):
    samples = {f"_p{i}": {"role": "background", "label": label, **SIMULATED} for i in range(n_processes)}
    look = Look.of(settings(samples=samples, plots={"style": style}, variables={"m_vis": {"log": log}}))
    processes = {name: bump(10 ** (i / 3), 0.9, 0.6) for i, name in enumerate(samples)}
    return plot_distribution(distribution(processes, [40000.0] * 30, absent_share=0.2), look)


@pytest.mark.parametrize(
    "make",
    [
        lambda: crowded(12, None, "plain", log=True),
        lambda: crowded(12, "A very long label of a process " * 4, "LHCb", log=False),
        lambda: crowded(12, "Z/#gamma^{*} #rightarrow #tau#tau + jets, Sherpa 2.2", "CMS", log=True),
        lambda: crowded(30, r"$t\bar{t}$ + jets", "ATLAS", log=True),
        lambda: plot_shapes(shapes("m_vis"), LOOK),
        lambda: plot_roc({f"c{i}": classifier(2 + i).roc for i in range(6)}, LOOK),
        lambda: plot_figure_of_merit("bdt", classifier(), LOOK),
        lambda: plot_efficiency("bdt", classifier(), LOOK),
    ],
)
def test_legend_is_whole_and_legible_and_leaves_the_data_most_of_the_panel(make):
    figure = make()
    main = figure.axes[0]
    heights = [patch.get_data().values for patch in main.findobj(StepPatch)]
    heights += [line.get_ydata() for line in main.lines]
    highest = main.transData.transform((0, np.nanmax(np.concatenate(heights))))[1]
    boxes = [caption.get_window_extent() for caption in figure.findobj(Caption)]
    under_the_title = figure.axes[-1].bbox.y0 - 44 * figure.dpi / 72
    for index, box in enumerate(boxes):
        frame = main.bbox if box.y0 > highest else figure.bbox
        assert box.y0 > highest or 0 < box.y0 < box.y1 < under_the_title
        assert frame.x0 - 1 <= box.x0 < box.x1 <= frame.x1 + 1
        assert box.count_overlaps(boxes[:index]) == 0
    assert min(box.y0 for box in boxes if box.y0 > highest) > main.bbox.y0 + 2 / 3 * main.bbox.height
    assert min(caption.pen.size for caption in figure.findobj(Caption)) >= 10


def test_long_label_is_broken_outside_its_maths():
    label = "many words " * 7 + "$p_T > 20 + 30 + 40$ end"
    lines = legend(crowded(1, label, "plain", log=False))[1:-1]
    assert len(lines) > 1
    assert " ".join(lines) == label
    assert all(line.count("$") in (0, 2) for line in lines)


def test_names_stay_text():
    name = r"Sum$(a_b^) > Sum$(\я) & 5%"
    figure = plot_distribution(distribution({"_x": [1, 2]}, variable=name), LOOK)
    figure.canvas.draw()
    assert spans(figure.axes[0].get_xlabel()) == [(name, False)]
    assert "_x" in legend(figure)


def test_ticks_follow_the_limits():
    figure = plot_distribution(distribution({"Z": [1, 2]}), LOOK)
    figure.axes[0].set_xlim(2, 5)
    (rulers,) = figure.findobj(Rulers)
    assert rulers.x_ticks().labels == ["2.0", "2.5", "3.0", "3.5", "4.0", "4.5", "5.0"]


def test_tick_labels_tell_their_values_apart():
    assert linear_ticks(0, 3e6, 3).labels == ["0", "1×10$^{6}$", "2×10$^{6}$", "3×10$^{6}$"]
    assert linear_ticks(2309460469, 2309460471, 2).labels == ["2309460469", "2309460470", "2309460471"]
    assert linear_ticks(-0.5, 2.5, 8, whole=True).labels == ["0", "1", "2"]
    assert log_ticks(0.05, 200, 8).labels == ["10$^{-1}$", "1", "10", "10$^{2}$"]


def test_shapes_have_error_bars():
    record = replace(
        shapes("m_vis"),
        edges=[0, 4, 8],
        signal=[0.25, 0.75],
        signal_error=[0.05, 0.1],
        background=[0.6, 0.4],
        background_error=[0, 0],
    )
    (main,) = plot_shapes(record, LOOK).axes
    assert_allclose(tops(main, "background"), [0.6, 0.4])
    assert_allclose(bars(main, "signal errors"), [[0.2, 0.3], [0.65, 0.85]])


def test_roc_names_each_auc():
    figure = plot_roc({"_bdt": classifier(4).roc}, LOOK)
    assert legend(figure) == ["_bdt, AUC = 0.8000 ± 0.0042", "Range of the folds"]
    assert part(figure.axes[0], "_bdt").get_ydata()[50] == pytest.approx(0.5**4)


def test_figure_of_merit_marks_the_cuts_and_what_the_floors_exclude():
    (main,) = plot_figure_of_merit("bdt", classifier(), LOOK).axes
    assert np.unique(part(main, "cuts").get_xdata()).tolist() == [0.88, 0.9, 0.91]
    excluded = part(main, "excluded").get_data()
    # 30000 (1 - t)^3 falls below 20 at t = 0.913.
    assert excluded.edges[np.isfinite(excluded.values).argmax()] == pytest.approx(0.92)


def test_correlations_show_a_dash_for_a_constant():
    record = Correlations("signal", ["a", "b", "c"], [[1, -0.25, None], [-0.25, 1, None], [None] * 3])
    texts = captions(plot_correlations(record, LOOK))
    assert (texts.count("−0.25"), texts.count("–")) == (1, 3)


def test_png_holds_the_pixels_of_the_figure(tmp_path):
    figure = plot_distribution(spectrum(), LOOK)
    save(figure, tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        assert np.array_equal(image, figure.canvas.buffer_rgba())


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
def test_bytes_do_not_depend_on_what_was_drawn_before(tmp_path, suffix):
    before = dict(matplotlib.rcParams.copy().find_all("font|tick|mathtext"))
    save(plot_distribution(spectrum(), LOOK), tmp_path / f"a.{suffix}")
    save(plot_distribution(spectrum(seed=1), replace(LOOK, style="ATLAS")), tmp_path / f"other.{suffix}")
    save(plot_distribution(spectrum(), LOOK), tmp_path / f"b.{suffix}")
    content = (tmp_path / f"a.{suffix}").read_bytes()
    assert content == (tmp_path / f"b.{suffix}").read_bytes()
    assert b"CreationDate" not in content
    assert dict(matplotlib.rcParams.find_all("font|tick|mathtext")) == before
