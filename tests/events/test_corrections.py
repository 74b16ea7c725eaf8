import json

import awkward as ak
import correctionlib
import numpy as np
import pytest
import uproot

from harness import count, flow, sample


def write_correction(study, name, central, up=2.0):
    """sf(side, flavour, pt): `central` or `up`, times 1 for flavour 0 and pt/100 for flavour 5."""

    def by_flavour(factor):
        formula = {"nodetype": "formula", "expression": f"{factor}*x/100", "parser": "TFormula"}
        heavy = {"nodetype": "binning", "input": "pt", "edges": [20.0, 1000.0], "flow": "error"}
        heavy["content"] = [formula | {"variables": ["pt"]}]
        content = [{"key": 0, "value": factor}, {"key": 5, "value": heavy}]
        return {"nodetype": "category", "input": "flavour", "content": content}

    sides = [{"key": "central", "value": by_flavour(central)}, {"key": "up", "value": by_flavour(up)}]
    kinds = {"side": "string", "flavour": "int", "pt": "real"}
    correction = {
        "name": "sf",
        "version": 1,
        "inputs": [{"name": key, "type": kind} for key, kind in kinds.items()],
        "output": {"name": "weight", "type": "real"},
        "data": {"nodetype": "category", "input": "side", "content": sides},
    }
    (study.folder / name).write_text(json.dumps({"schema_version": 2, "corrections": [correction]}))
    return {"file": name}


@pytest.fixture
def jets(study):
    study.tree(
        "b.root",
        Jet_pt=ak.Array([[50.0, 10.0, 200.0], [], [30.0]]),
        Jet_flavour=ak.Array([[5, 5, 5], [], [0]]),
    )
    return {
        "samples": {"b": sample("background", "b.root")},
        "objects": {"jets": {"from": "Jet", "keep": "pt > 20", "sort": "-pt"}},
        "corrections": {"sf": write_correction(study, "sf.json", 0.5)},
    }


def weights(study):
    return study.events().view("b", "signal").weight.tolist()


def test_a_correction_per_object_and_its_variation(study, jets):
    result = study.run(
        define={"side": '"central"'},
        weights={"btag": "prod(sf(side, jets.flavour, jets.pt))"},
        systematics={"btag": {"up": {"side": '"up"'}}, "jes": {"up": {"Jet_pt": "Jet_pt * 2.5"}}},
        **jets,
    )
    assert weights(study) == pytest.approx([0.25 * 1.0, 1, 0.5])
    assert result.systematics["btag"].up["b"] == pytest.approx(1 * 4 + 1 + 2)
    assert result.systematics["jes"].up["b"] == pytest.approx(0.625 * 0.125 * 2.5 + 1 + 0.5)


def test_a_correction_of_an_absent_object_is_absent(study, jets):
    study.run(weights={"w": 'fill(sf("up", jets[0].flavour, jets[0].pt), 7) * sf("central", 0, 1)'}, **jets)
    assert weights(study) == pytest.approx([2, 3.5, 1])


def test_text_may_differ_between_events(study):
    study.table("b.parquet", side=["up", "central", None, "up"], pt=[100, 100, 100, 50])
    study.run(
        samples={"b": sample("background", "b.parquet")},
        corrections={"sf": write_correction(study, "sf.json", 0.5)},
        weights={"w": "fill(sf(side, 5, pt), 9)"},
    )
    assert weights(study) == pytest.approx([2, 0.5, 9, 1])


def test_an_edited_file_is_read_again(study, jets):
    for central in (0.5, 0.7):
        write_correction(study, "sf.json", central)
        result = study.run(weights={"w": 'sf("central", 0, 1)'}, **jets)
        assert count(result, "b").value == pytest.approx(3 * central)


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ('prod(sf("up", Jet_flavour, Jet_pt))', "sf: has no value for side = up, flavour = 5, pt = 10.0"),
        ('sf("dwn", 0, 1)', "has no value for side = dwn"),
        ("sf(0, 1)", "weights.w: sf(side, flavour, pt) takes 3 argument(s), but has 2"),
        ('prod(sf("up", jets.pt, jets.flavour))', "flavour must be an integer, but is jets.pt"),
        ("sff(1)", "no function 'sff'; did you mean 'sf'?"),
    ],
)
def test_mistakes_in_a_call_are_named(study, jets, weight, message):
    assert message in study.error(weights={"w": weight}, **jets)


@pytest.mark.parametrize(
    ("name", "correction", "message"),
    [
        ("sf", {"file": "sf.json", "key": "SF"}, "corrections.sf.key: the file has no 'SF'; did you mean"),
        ("sf", {"file": "fs.json"}, "corrections.sf: no file matches"),
        ("sf", {"file": "b.root"}, "corrections.sf: correctionlib cannot read"),
        ("clip", {"file": "sf.json"}, "corrections.clip: is the name of a built-in function"),
    ],
)
def test_mistakes_in_a_correction_are_named(study, jets, name, correction, message):
    jets["corrections"] = {name: correction}
    found = study.error(weights={"w": f'{name}("up", 0, 1)'}, **jets)
    assert message in found
    assert len(found.splitlines()) == 1


def test_public_corrections_equal_correctionlib(study, real_data):
    folder = real_data / "formats"
    jerc, electron = folder / "jet_jerc_Summer22_V3.json.gz", folder / "testSF2d.corr.json.gz"
    jec, jer = (
        "Summer22_22Sep2023_V3_MC_L1L2L3Res_AK4PFPuppi",
        "Summer22_22Sep2023_JRV1_MC_ScaleFactor_AK4PFPuppi",
    )
    study.run(
        samples={"b": sample("background", folder / "nano_dy.root")},
        corrections={
            "jec": {"file": str(jerc), "key": jec},
            "jer": {"file": str(jerc), "key": jer},
            "electron_sf": {"file": str(electron), "key": "scalefactors_Tight_Electron"},
        },
        objects={
            "jets": {
                "from": "Jet",
                "fields": {"pt": "pt * jec(area, eta, pt, fixedGridRhoFastjetAll)"},
                "keep": "pt > 30",
                "sort": "-pt",
            }
        },
        weights={
            "jer": 'prod(jer(jets.eta, jets.pt, "up"))',
            "electrons": "prod(electron_sf(Electron_eta, Electron_pt))",
        },
    )
    with uproot.open(folder / "nano_dy.root") as file:
        events = file["Events"].arrays(
            filter_name=["Jet_[aep]*", "Electron_[ep]t*", "fixedGridRhoFastjetAll"]
        )
    events = ak.values_astype(events, np.float64)
    jets, electrons = (correctionlib.CorrectionSet.from_file(str(path)) for path in (jerc, electron))
    rho = events.fixedGridRhoFastjetAll
    pt = events.Jet_pt * jets.compound[jec].evaluate(events.Jet_area, events.Jet_eta, events.Jet_pt, rho)
    of_jets = jets[jer].evaluate(events.Jet_eta[pt > 30], pt[pt > 30], "up")
    of_electrons = electrons["scalefactors_Tight_Electron"].evaluate(events.Electron_eta, events.Electron_pt)
    expected = (ak.prod(of_jets, axis=1) * ak.prod(of_electrons, axis=1)).to_list()
    assert len(set(expected)) > 20
    assert weights(study) == pytest.approx(expected, rel=1e-12)


def test_good_luminosity_is_the_first_row_and_includes_both_ends(study):
    (study.folder / "good.json").write_text('{"7": [[5, 6], [2, 3], [3, 3]], "9": [[1, 1]], "10": []}')
    runs, blocks = [7] * 7 + [8, 9, 9, 10], [1, 2, 3, 4, 5, 6, 7, 2, 1, 2, 1]
    study.tree("d.root", run=np.array(runs, "u4"), ls=np.array(blocks, "u4"), x=np.arange(11))
    study.tree("b.root", x=np.arange(4))
    result = study.run(
        samples={"d": sample("data", "d.root"), "b": sample("background", "b.root")},
        good_luminosity={"file": "good.json", "block": "ls"},
        preselection={"x": "x > 1"},
    )
    assert [row.cut for row in result.survey.cutflow["d"]] == ["all", "good luminosity", "x"]
    assert flow(result, "d") == [(11, 11), (5, 5), (4, 4)]
    assert flow(result, "b") == [(4, 4), (4, 4), (2, 2)]
    assert study.events().view("d", "signal").column("entry").tolist() == [2, 4, 5, 8]


def test_a_public_list_of_good_luminosity(study, real_data):
    (path,) = (real_data / "formats").glob("Cert_*")
    listed, rng = json.loads(path.read_text()), np.random.default_rng(0)
    runs, blocks = (
        rng.choice(list(map(int, listed)), 5000) + rng.integers(2, size=5000),
        rng.integers(1, 400, 5000),
    )
    study.tree("d.root", run=runs, luminosityBlock=blocks)
    study.run(samples={"d": sample("data", "d.root")}, good_luminosity=str(path))
    expected = [
        entry
        for entry, (run, block) in enumerate(zip(runs, blocks, strict=True))
        if any(first <= block <= last for first, last in listed.get(str(run), []))
    ]
    assert study.events().view("d", "signal").column("entry").tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"8": [[1, 9]]}', "good_luminosity: rejects every event of 'd'"),
        ('{"7": [1, 9]}', "is not JSON of the form"),
        ('{"7": [[9, 1]]}', "is not JSON of the form"),
        ("[", "is not JSON of the form"),
    ],
)
def test_a_wrong_list_is_refused(study, text, message):
    (study.folder / "good.json").write_text(text)
    study.tree("d.root", run=[7], luminosityBlock=[2])
    assert message in study.error(samples={"d": sample("data", "d.root")}, good_luminosity="good.json")


@pytest.fixture
def eras(study):
    """Ten events with x = 0 ... 9 in each file."""
    samples = {}
    for year in ("2017", "2018"):
        (study.folder / f"{year}.json").write_text(json.dumps({year: [[0, 7]]}))
        for name, role in (("s", "signal"), ("b", "background"), ("d", "data")):
            file = study.tree(f"{name}{year}.root", x=np.arange(10), run=np.full(10, int(year)))
            how = {"cross_section_pb": 0.002, "sum_of_weights": "all_entries", "process": name}
            samples[name + year] = sample(role, file, era=int(year), **({} if role == "data" else how))
    return {
        "samples": samples,
        "define": {"least": 2, "luminosityBlock": "x"},
        "preselection": {"x": "x >= least"},
        "weights": {"w": 'sf("central", 0, 1)'},
        "corrections": {"sf": write_correction(study, "sf.json", 1.0)},
        "good_luminosity": "2017.json",
        "blind": "none",
        "eras": {
            "2017": {"luminosity_inv_fb": 1, "weights": {"prefire": 0.5}},
            "2018": {
                "luminosity_inv_fb": 3,
                "define": {"least": 5},
                "corrections": {"sf": write_correction(study, "sf18.json", 0.9)},
                "good_luminosity": "2018.json",
            },
        },
    }


def test_each_era_has_its_luminosity_names_and_systematics(study, eras):
    eras["samples"]["b2018"]["define"] = {"least": 6}
    systematics = {
        "lumi": {"scale": 0.1, "eras": [2018]},
        "prefire": {"up": {"prefire": 0.6}, "eras": 2017, "samples": "b"},
    }
    result = study.run(systematics=systematics, **eras)
    nominal = {"s2017": 2 * 0.8 * 0.5, "b2017": 2 * 0.8 * 0.5, "s2018": 6 * 0.5 * 0.9, "b2018": 6 * 0.4 * 0.9}
    assert {name: count(result, name).value for name in nominal} == pytest.approx(nominal)
    assert (count(result, "d2017").value, count(result, "d2018").value) == (6, 3)
    assert result.systematics["lumi"].up == pytest.approx(nominal | {"s2018": 2.97, "b2018": 2.376})
    assert result.systematics["prefire"].up == pytest.approx(nominal | {"b2017": 0.96})
    assert study.events().analysis.luminosity_inv_fb == 4
    # (N - B) / (efficiency x luminosity): the two eras' signals are one cross section.
    assert result.measurement.cross_section_pb == pytest.approx((9 - 2.96) / (3.5 / 0.002), rel=1e-3)


def test_mistakes_in_eras_are_named(study, eras):
    def error(**change):
        return study.error(**(eras | change))

    samples = eras["samples"]
    assert "luminosity_inv_fb: is not the sum of the eras, 4; remove it" in error(luminosity_inv_fb=3)
    assert "systematics.x.eras: no era '2019'" in error(systematics={"x": {"scale": 0.1, "eras": 2019}})
    assert "none of b2017 is of these eras" in error(
        systematics={"x": {"scale": 0.1, "eras": 2018, "samples": "b2017"}}
    )
    assert "samples.x: needs an 'era'" in error(samples=samples | {"x": sample("background", "b2017.root")})
    del samples["d2018"]
    assert "eras.2018: has no data sample" in error()


def test_the_results_name_the_eras_files_and_luminosity(study, eras):
    study.run(plots={"formats": "png"}, report=True, **eras)
    summary, provenance = (
        json.loads((study.folder / "results" / "test" / f"{name}.json").read_text())
        for name in ("summary", "provenance")
    )
    assert summary["luminosity_inv_fb"] == 4
    assert set(provenance["other_files"]) == {"2017.json", "2018.json", "sf.json", "sf18.json"}


def test_a_process_that_lacks_an_era_is_reported(study, eras):
    eras["samples"]["rare"] = sample("background", "b2017.root", era=2017)
    assert any("'rare' has no sample in the era(s) 2018" in text for text in study.run(**eras).warnings)
