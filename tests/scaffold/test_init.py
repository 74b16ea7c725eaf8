"""From files to a folder that runs."""

import json
import re
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from evsel.api import analyse
from evsel.cli import main
from evsel.config.yamlfile import read_yaml
from evsel.errors import USER_ERROR_STATUS, EvselError
from evsel.scaffold.naming import name_samples
from harness import count

CONFIG, SAMPLES = Path("new/configs/default.yaml"), Path("new/samples/default.yaml")


def init(*arguments):
    assert main(["init", "new", *map(str, arguments)]) == 0
    return read_yaml(CONFIG)[0], read_yaml(SAMPLES)[0]


def fill_in(**values):
    for path in (CONFIG, SAMPLES):
        text = path.read_text()
        for key, value in values.items():
            text = text.replace(f"{key}: FILL_IN", f"{key}: {value}")
        path.write_text(text)


def flat(study, name, shift=0.0, **more):
    rng = np.random.default_rng(len(name))
    columns = {"noise": rng.random(400), "p/E": rng.normal(shift, 1, 400), "constant": np.ones(400)}
    columns["jet_pt"] = np.where(np.arange(400) % 2, -999.0, rng.random(400))
    return study.tree(name, runNumber=np.ones(400, int), eventNumber=np.arange(400), **columns, **more)


def test_a_flat_ntuple_stops_until_it_is_filled_in(study):
    truth = {"mcWeight": np.full(400, 2.0), "weight_pileup": np.ones(400), "truth_m": np.arange(400.0)}
    signal, background = flat(study, "my sig: #1.root", 3, **truth), flat(study, "2018.root", **truth)
    config, samples = init("--signal", signal, "--background", background, "--data", flat(study, "d.root"))
    assert (config["event_id"], config["missing"]) == (["runNumber", "eventNumber"], [-999])
    assert config["features"][0] == "`p/E`"
    assert sorted(config["features"]) == ["`p/E`", "jet_pt", "noise"]
    for settings, name in ((config, "analysis"), (samples, "samples")):
        schema = json.loads(Path(f"new/schemas/{name}.json").read_text())
        with pytest.raises(jsonschema.ValidationError, match="FILL_IN"):
            jsonschema.validate(settings, schema)
    with pytest.raises(EvselError) as caught:
        analyse(CONFIG)
    lines = str(caught.value).splitlines()
    assert len(lines) == 5
    assert lines[0].endswith("luminosity_inv_fb: replace FILL_IN with the integrated luminosity in 1/fb")

    fill_in(luminosity_inv_fb=3, cross_section_pb=5, sum_of_weights=1600)
    result = analyse(CONFIG, {"classifiers": {"bdt": {"model": "logistic"}}}, report=False)
    # 5 pb x 3000 /pb x (400 x 2) / 1600
    assert count(result, "2018").value == count(result, "my sig: #1").value == pytest.approx(7500)
    assert result.classifiers["bdt"].roc.auc > 0.95


def test_the_commented_examples_are_valid(study):
    init("--signal", flat(study, "s.root", 1, puWeight=np.ones(400)), "--weight", "1", "--normalised")
    CONFIG.write_text(
        re.sub(
            r"(?m)^# (?=  |(weights|define|preselection|regions|systematics|variables):)(?!  bdt)",
            "",
            CONFIG.read_text(),
        )
    )
    assert (
        len(read_yaml(CONFIG)[0].keys() & {"weights", "define", "regions", "systematics", "variables"}) == 5
    )
    assert main(["check", str(CONFIG)]) == 0


def test_an_unclear_weight_or_tree_is_asked_for(study, capsys):
    file = flat(study, "s.root", weight=np.ones(400), mcWeight=np.ones(400))
    assert init("--signal", file, "--normalised")[0]["generator_weight"] == "FILL_IN"
    assert "it may be mcWeight or weight" in CONFIG.read_text()
    two = flat(study, "two.root", beside={"nominal": {"x": [1, 2]}})
    assert main(["init", "other", "--data", two]) == USER_ERROR_STATUS
    assert "--tree NAME" in capsys.readouterr().err
    assert main(["init", "other", "--data", two, "--tree", "nominal"]) == 0


def test_nothing_is_overwritten(study, capsys):
    SAMPLES.parent.mkdir(parents=True)
    SAMPLES.write_text("mine")
    assert main(["init", "new"]) == USER_ERROR_STATUS
    assert "new already has samples/default.yaml; nothing was written" in capsys.readouterr().err
    assert [path for path in Path("new").rglob("*") if path.is_file()] == [SAMPLES]
    SAMPLES.unlink()
    Path("new/.gitignore").write_text("mine")
    assert init()[1]["signal"]["files"] == "FILL_IN"
    assert Path("new/.gitignore").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["top_1.root", "top_2.root", "top_10.root", "W1J.root", "W2J.root"], {"top": 3, "W1J": 1, "W2J": 1}),
        (["m_300.root", "m_500.root"], {"m_300": 1, "m_500": 1}),
        (["top_*.root", "W=W1J.root", "W=W2J.root"], {"top": 3, "W": 2}),
        (["a/tree_1.root", "a/tree_2.root", "b/tree_1.root"], {"a": 2, "b": 1}),
        (["a", "b/"], {"a": 3, "b": 2}),
        (["a/z.root", "b/z.root"], {"a_z": 1, "b_z": 1}),
    ],
)
def test_files_become_samples(study, arguments, expected):
    numbered = ["top_1", "top_2", "top_10", "a/tree_1", "a/tree_2", "b/tree_1"]
    for name in [*numbered, "W1J", "W2J", "m_300", "m_500", "a/z", "b/z"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(f"{name}.root").touch()
    assert {each.name: len(each.files) for each in name_samples({"background": arguments})} == expected


@pytest.mark.parametrize(
    ("file", "values", "expected", "feature"),
    [
        # The sums of nano_dy.root's 40 events and of its Runs tree, as uproot reads them.
        ("nano_dy.root", {}, 1000 * 578762.44 / 15166686735.86, "MET_pt"),
        ("PHYSLITE_example.root", {"sum_of_weights": "all_entries"}, 1000, "jets[0].pt"),
        ("uproot-issue513.root", {}, 1000, "jets[0].pt"),
        ("uproot-HZZ-lz4.root", {"sum_of_weights": "all_entries"}, 1000, "muons[0].pt"),
    ],
)
def test_known_layouts_run(study, real_data, file, values, expected, feature):
    init("--background", real_data / "formats" / file, "--luminosity", 1)
    fill_in(cross_section_pb=1, **values)
    result = analyse(CONFIG, report=False)
    assert count(result, Path(file).stem).value == pytest.approx(expected, rel=1e-5)
    (edges,) = [plot.edges for plot in result.survey.distributions if plot.variable == feature]
    assert 20 < edges[-1] < 5000, "momenta are in GeV"


def test_the_placeholder_of_lhcb_goes_under_missing(study):
    pid = np.where(np.arange(400) % 50, 3.0, -1000.0)
    config, _ = init(
        "--signal", flat(study, "mc.root", K_PIDK=pid), "--data", flat(study, "d.root", K_PIDK=pid)
    )
    assert config["missing"] == [-999, -1000]
