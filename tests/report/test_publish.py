import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from evsel import storage
from evsel.errors import SettingsError
from evsel.records.counts import Yield, Yields
from evsel.records.measurement import Measurement
from evsel.records.selection import Cut
from evsel.records.validation import RegionResult
from evsel.report.catalogue import catalogue
from evsel.report.gallery import draw
from evsel.report.headline import headline
from evsel.report.look import Look
from evsel.report.publish import publish
from report.handmade import SAMPLES, classifier, distribution, result, settings


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def published(tmp_path, cache):
    """Publish into `tmp_path / "out"`, and give the page's text without pictures, and the summary."""

    def run(record, analysis, models=None):
        publish(record, analysis, tmp_path / "out", plot_cache=cache, models=models or {}, cores=1)
        page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
        summary = json.loads((tmp_path / "out/summary.json").read_bytes())
        return re.sub(r"base64,[^\"]+", "", page), summary

    return run


def without_plots(record, **changes):
    survey = replace(record.survey, distributions=[], shapes=[], correlations=[])
    return replace(record, **({"survey": survey, "distributions": [], "shapes": []} | changes))


def redrawn(record, analysis):
    old = {plot.key for plot in catalogue(result(), Look.of(settings()))}
    return {plot.path for plot in catalogue(record, Look.of(analysis)) if plot.key not in old}


def test_folders_are_replaced_whole_and_other_files_kept(published, tmp_path):
    for name in (
        "out/plots/old.png",
        "out/tables/old.csv",
        "out/models/old/a",
        "out/notes.txt",
        "store/model",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    published(result(), settings(), {"bdt": tmp_path / "store"})
    files = {
        p.relative_to(tmp_path / "out").as_posix(): p for p in (tmp_path / "out").rglob("*") if p.is_file()
    }
    assert not [name for name in files if "/old" in name]
    assert files.keys() >= {
        *("notes.txt", "models/bdt/model", "tables/cutflow.tex", "tables/thresholds_bdt.md", "plots/roc.pdf"),
        *("plots/high_mt/jets_0_pt.png", "plots/high_mt/m_vis_after.png", "plots/shapes/score_bdt.png"),
    }
    assert {path.stat().st_nlink for path in files.values()} == {1}


def test_summary_has_the_documented_layout(published):
    _, summary = published(result(), settings())
    assert summary["format"] == 1
    assert summary["cutflow"]["ggH"][1].items() >= {"cut": "one muon", "n_events": 400, "yield": 100}.items()
    assert summary["cutflow"]["data"][0]["yield"] is None
    assert summary["regions"]["signal"]["before"]["ggH"] == {"n_events": 400, "yield": 100, "error": 5}
    assert summary["regions"]["signal"]["after"]["data"] is None
    assert summary["regions"]["high mt"]["verdict"] == "disagrees"
    bdt = summary["classifiers"]["bdt"]
    assert (bdt["thresholds"], bdt["pooled"]["threshold"]) == ([0.88, 0.9, 0.91], 0.905)
    assert (bdt["efficiency"], bdt["purity"], bdt["background"]["yield"]) == pytest.approx(
        (0.19, 19 / 49, 30)
    )
    assert summary["systematics"]["jet_energy"]["down"]["Z"] == 190
    assert summary["measurement"] is None


def test_page_opens_with_the_answer_and_needs_no_other_file(published):
    page, _ = published(replace(result(), warnings=["<script>x & y"]), settings())
    answer = page[page.index('id="answer"') : page.index('id="classifiers"')]
    for text in ("0.8800 to 0.9100", "19.00 ± 0.19 %", "3.47 ± 0.17", "Asimov Z = 3.36", "Blinded"):
        assert text in answer
    assert "worst test: yield before the cut, data/prediction = 0.916 ± 0.024" in answer
    assert "A floor decided the cut (min_background_events: 10)" in answer
    assert "&lt;script&gt;x &amp; y" in answer
    for text in (
        "cut: {criterion: threshold, value: 0.905}",
        "The folds cut at 0.8800, 0.9000, 0.9100.",
        "one threshold for each fold<",
        "Rows were sampled",
        "top 21 %",
        "first row: 12",
    ):
        assert text in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert set(re.findall(r'href="#([^"]*)', page)) <= set(re.findall(r'id="([^"]*)', page))


def test_cut_based_analysis_reports_its_measurement(published, tmp_path):
    measurement = Measurement(1.0234, 0.25, 0.11, 19.87, 4.8, 2.1)
    record = without_plots(result(), classifiers={}, use=None, blinded=False, measurement=measurement)
    analysis = settings(classifiers={}, features=[])
    page, summary = published(record, analysis)
    for name, value in [
        ("signal strength", "1.02 ± 0.25 (stat) ± 0.11 (syst)"),
        ("cross section", "19.9 ± 4.8 (stat) ± 2.1 (syst) pb"),
    ]:
        assert f"{name} = {value}" in headline(record, analysis)
        assert f"<dt>Observed {name}</dt><dd>{value}</dd>" in page
    assert "After the cut" not in page
    assert summary["selection"]["purity"] == pytest.approx(19 / 49)


def test_data_alone_gives_counts_and_plots(published, tmp_path):
    count = Yield(49, 49, 7)
    yields = Yields({"data": count}, {"data": count}, None, None, None, 0, count)
    survey = replace(without_plots(result()).survey, cutflow={}, distributions=[distribution({}, [40, 9])])
    regions = {"high mt": RegionResult(yields, yields, None, None, None, [])}
    empty = {"classifiers": {}, "use": None, "selected": None, "systematics": {}, "blinded": False}
    record = without_plots(result(), survey=survey, regions=regions, **empty)
    analysis = settings(samples={"data": SAMPLES["data"]}, classifiers={}, features=[])
    page, _ = published(record, analysis)
    assert "Prediction" not in page
    assert (tmp_path / "out/plots/high_mt/m_vis.png").exists()
    assert re.search(r"high mt +49", headline(record, analysis))


def test_unknown_signal_yield_leaves_out_what_needs_it(published):
    def unknown(point):
        absent = dict.fromkeys(("purity", "total_efficiency", "asimov_z", "figure_of_merit"))
        return replace(point, signal=Yield(400, None, None), figure_of_merit_error=None, **absent)

    bdt = classifier()
    bdt = replace(bdt, selected=unknown(bdt.selected), pooled=unknown(bdt.pooled))
    bdt = replace(bdt, curve=list(map(unknown, bdt.curve)), table=list(map(unknown, bdt.table)))
    record = without_plots(result(), classifiers={"bdt": bdt}, selected=bdt.selected)
    analysis = settings(cut={"criterion": "efficiency", "value": 0.2})
    page, summary = published(record, analysis)
    assert summary["classifiers"]["bdt"]["signal"] == {"n_events": 400, "yield": None, "error": None}
    assert "each fold has its own threshold" not in page and "optimistic" not in page
    for text in (page, headline(record, analysis)):
        assert "Purity" not in text
        assert "None" not in text


def test_headline_has_each_figure_on_its_line():
    lines = {" ".join(line.split()) for line in headline(result(), settings()).splitlines()}
    assert lines >= {"AUC 0.8000 ± 0.0042", "S/√B 3.47 ± 0.17", "Asimov Z 3.36", "Measurement: blinded"}
    assert "Warning: top has under three events left after the cut." in lines


def test_edited_label_redraws_only_the_plots_that_show_it():
    variables = settings().variables | {"jets[0].pt": {"unit": "GeV"}}
    assert redrawn(result(), settings(variables=variables)) == {"high_mt/jets_0_pt", "correlations_signal"}


def test_edited_cut_redraws_only_the_plots_that_show_it():
    bdt = classifier()
    bdt = replace(bdt, cut=Cut(bdt.cut.categories, 0.5, None, True))
    record, analysis = replace(result(), classifiers={"bdt": bdt}), settings(cut={"criterion": "asimov"})
    assert redrawn(record, analysis) == {"cut/bdt_figure_of_merit", "cut/bdt_efficiency"}


def test_bad_label_is_a_settings_error(tmp_path):
    with pytest.raises(SettingsError, match=r"variables\.m_vis\.label: cannot typeset"):
        draw(result().survey, settings(variables={"m_vis": {"label": "$m_{vis$"}}), tmp_path, cores=1)


def test_label_that_yaml_has_unescaped_is_a_settings_error(tmp_path):
    with pytest.raises(SettingsError, match="use single quotes"):
        draw(result().survey, settings(variables={"m_vis": {"label": "$\tau$"}}), tmp_path, cores=1)


def test_workers_draw_the_same_bytes_and_a_full_cache_needs_no_matplotlib(published, tmp_path):
    storage.save(result(), tmp_path / "result.json")
    storage.save(settings(), tmp_path / "analysis.json")
    script = """
import sys, pathlib
from evsel import storage
from evsel.records.result import Result
from evsel.config.analysis import Analysis
from evsel.report.publish import publish
result = storage.load(Result, pathlib.Path("result.json"))
analysis = storage.load(Analysis, pathlib.Path("analysis.json"))
publish(result, analysis, pathlib.Path("forked"), plot_cache=pathlib.Path("cache"), models={}, cores=2)
print("matplotlib" in sys.modules)
"""
    command = [sys.executable, "-c", script]
    assert [subprocess.check_output(command, cwd=tmp_path).strip() for _ in range(2)] == [b"True", b"False"]
    published(result(), settings())
    for path in (tmp_path / "out/plots").rglob("*.p*"):
        assert path.read_bytes() == (tmp_path / "forked" / path.relative_to(tmp_path / "out")).read_bytes(), (
            path
        )


def test_a_wide_cutflow_is_folded_and_candidates_are_stated(published):
    record = without_plots(result())
    more = {f"p{number}": SAMPLES["top"] for number in range(8)}
    flows = record.survey.cutflow | dict.fromkeys(more, record.survey.cutflow["Z"])
    survey = replace(record.survey, cutflow=flows, candidates={"data": 1.5})
    page, _ = published(replace(record, survey=survey), settings(samples=SAMPLES | more))
    section = page[page.index('id="cutflow"') : page.index("Entries and efficiencies")]
    heads = re.findall("<thead>.*?</thead>", section, re.DOTALL)
    assert [head.count("</th>") for head in heads] == [8, 7]
    assert "W + jets" in heads[0] and "data 1.50." in section
