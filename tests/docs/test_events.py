"""The manual's settings that select and weigh events, against awkward and vector."""

import gzip
import itertools
import json
import re
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import vector
from correctionlib import schemav2

from harness import count, flow
from servers import web_server
from snippets import snippet


def particles(events, name, scale=1):
    fields = {key.partition("_")[2]: array for key, array in events.items() if key.startswith(f"{name}_")}
    return vector.zip(fields | {"pt": fields["pt"] * scale})


def leading_first(jets):
    return jets[ak.argsort(-jets.pt)]


def apart(jets, muons):
    jet, muon = ak.unzip(ak.cartesian([jets, muons], nested=True))
    return jets[ak.all(jet.deltaR(muon) >= 0.4, axis=2)]


def dijet_mass(jets):
    two = ak.num(jets) >= 2
    masses = np.full(len(jets), np.nan)
    masses[two] = (jets[two][:, 0] + jets[two][:, 1]).mass
    return masses


def correction(path, name, formula, **inputs):
    """A file with one correction. That of a `side` is twice as large if up, and half as large if down."""

    def scaled(factor):
        variables = [key for key, kind in inputs.items() if kind == "real"]
        expression = f"{factor} * ({formula})"
        return {"nodetype": "formula", "parser": "TFormula", "expression": expression, "variables": variables}

    sides = [
        {"key": side, "value": scaled(f)} for side, f in [("central", 1), ("up_hf", 2), ("down_hf", 0.5)]
    ]
    content = schemav2.Correction(
        name=name,
        version=1,
        inputs=[{"name": key, "type": kind} for key, kind in inputs.items()],
        output={"name": "factor", "type": "real"},
        data={"nodetype": "category", "input": "side", "content": sides} if "side" in inputs else scaled(1),
    )
    text = schemav2.CorrectionSet(schema_version=2, corrections=[content]).model_dump_json(exclude_unset=True)
    Path(path).write_bytes(gzip.compress(text.encode()))


def test_the_readme(toys):
    files = {"mc/signal_1.root": "signal", "mc/top_1.root": "top", "data/a.root": "data"}
    result = toys.run(snippet("README.md", "name: my_search"), files=files, samples=[])
    top = toys.events["top"]
    jets = particles(top, "Jet")
    passes = (ak.sum((jets.pt > 30) & (abs(jets.eta) < 2.4), axis=1) >= 2) & (top["MET_pt"] > 30)
    share = top["genWeight"][passes].sum() / top["genWeight"].sum() / 4
    assert count(result, "top").value == pytest.approx(832 * 59_800 * share)
    assert result.regions["signal"].before.data is None
    assert result.regions["low_met"].before.data.n_events > 0
    assert result.classifiers["bdt"].roc.auc > 0.8


def test_the_tmva_macro_as_settings(toys):
    result = toys.run(snippet("from-tmva.md", "name: search"), samples=["signal", "top"])
    top = toys.events["top"]
    weights = (top["genWeight"] * top["puWeight"])[(top["njets"] >= 2) & (abs(top["eta_1"]) < 2.1)]
    assert count(result, "top").value == pytest.approx(weights.sum() * 832 * 59800 / 4e7)
    assert result.classifiers["BDTG"].training.features == ["m_vis", "ratio"]


def test_objects_follow_a_variation(toys):
    def selected(scale):
        muons, jets = particles(toys.events["top"], "Muon"), particles(toys.events["top"], "Jet", scale)
        muons = muons[(muons.pt > 25) & muons.tightId]
        jets = leading_first(apart(jets[(jets.pt > 30) & (abs(jets.eta) < 2.4)], muons))
        return jets[(ak.num(muons) == 1) & (ak.num(jets) >= 2)]

    result = toys.run(snippet("first-run.md", "tightId"))
    masses = toys.selected("top").values("mass(jets[0], jets[1])")
    assert masses == pytest.approx(dijet_mass(selected(1)), rel=1e-6)
    shift = result.systematics["jet_energy"]
    assert (shift.up["top"], shift.down["top"]) == (len(selected(1.03)), len(selected(0.97)))


def test_a_mass_window_and_a_veto(toys):
    result = toys.run(snippet("expressions.md", "b veto"), samples=["top"])
    muons, jets = particles(toys.events["top"], "Muon"), particles(toys.events["top"], "Jet")
    jets = leading_first(apart(jets[jets.pt > 30], muons[(muons.pt > 25) & (muons.iso < 0.15)]))
    in_window = abs(dijet_mass(jets) - 90) < 30
    expected = [700, in_window.sum(), np.sum(in_window & ~ak.any(jets.btag > 0.8, axis=1))]
    assert [n for n, _ in flow(result, "top")] == expected


def test_two_pairs_of_leptons(toys):
    def m4l(event):
        leptons = [(each.pop("pdgId"), vector.obj(**each)) for each in event]
        pairs = [(a, b) for (i, a), (j, b) in itertools.combinations(leptons, 2) if i == -j]
        z1 = min(pairs, key=lambda pair: abs((pair[0] + pair[1]).mass - 91.19), default=())
        others = [pair for pair in pairs if not {*map(id, pair)} & {*map(id, z1)}]
        z2 = max(others, key=lambda pair: pair[0].pt + pair[1].pt, default=())
        return (z1[0] + z1[1] + z2[0] + z2[1]).mass if z2 else np.nan

    leptons = {"leptons": {"from": "Lepton"}}
    toys.run(snippet("expressions.md", "pair:"), samples=["top"], objects=leptons, features=["m4l"])
    fields = {key: toys.events["top"][f"Lepton_{key}"] for key in ("pt", "eta", "phi", "mass", "pdgId")}
    expected = np.array([m4l(event) for event in ak.zip(fields).to_list()])
    assert np.isfinite(expected).sum() > 50
    assert toys.selected("top").values("m4l") == pytest.approx(expected, rel=1e-6, nan_ok=True)


def test_python_functions(toys):
    Path("shapes.py").write_text(
        "import awkward as ak\n"
        "def sphericity(jets): return ak.sum(jets.pt, axis=1)\n"
        "def scale_factor(pt, eta): return pt * eta\n"
    )
    features = ["sphericity", "sum(jet_sf)"]
    toys.run(
        snippet("expressions.md", "python:"),
        samples=["top"],
        objects={"jets": {"from": "Jet"}},
        features=features,
    )
    jets = particles(toys.events["top"], "Jet")
    for feature, each in zip(features, [jets.pt, jets.pt * jets.eta], strict=True):
        assert toys.selected("top").values(feature) == pytest.approx(ak.sum(each, axis=1).to_numpy())


def test_one_file_on_top_of_another(toys):
    result = toys.run(
        snippet("starting.md", "extends:"),
        samples=["top"],
        objects={"jets": {"from": "Jet"}},
        preselection={"two jets": "count(jets) >= 2"},
        systematics={"pileup": {"scale": 0.1}, "luminosity": {"scale": 0.1}},
    )
    assert [n for n, _ in flow(result, "top")] == [700, np.sum(ak.num(toys.events["top"]["Jet_pt"]) >= 3)]
    assert list(result.systematics) == ["luminosity"]


def test_corrections(toys):
    real = dict.fromkeys(["eta", "pt", "value"], "real")
    correction("btag.json.gz", "deepJet_shape", "0.5 + z", side="string", flavour="int", **real)
    correction(
        "jet_jerc.json.gz", "Summer22_22Sep2023_V3_MC_L1L2L3Res_AK4PFPuppi", "0.5 + x", area="real", **real
    )
    result = toys.run(snippet("corrections.md", "jet_jerc"), samples=["top"])
    jets = particles(toys.events["top"], "Jet")
    jets = jets[(jets.pt * (1 - jets.rawFactor) * (0.5 + jets.area) > 30) & (abs(jets.eta) < 2.5)]
    shift = result.systematics["btag_hf"]
    expected = [ak.sum(ak.prod(side * (0.5 + jets.btagDeepFlavB), axis=1)) for side in (1, 2, 0.5)]
    assert [count(result, "top").value, shift.up["top"], shift.down["top"]] == pytest.approx(expected)


def test_good_luminosity(toys):
    Path("golden.json").write_text(json.dumps({"297050": [[12, 137], [193, 776]]}))
    result = toys.run(
        snippet("corrections.md", "golden.json"), samples=["top", "data"], variables={"luminosityBlock": {}}
    )
    is_good = np.isin(toys.events["data"]["luminosityBlock"], [*range(12, 138), *range(193, 777)])
    rows = {name: flow[1] for name, flow in result.survey.cutflow.items()}
    assert (rows["data"].cut, rows["data"].count.n_events) == ("good luminosity", is_good.sum())
    assert rows["top"].count.n_events == 700


def test_eras(toys):
    Path("golden_2017.json").write_text(json.dumps({"297050": [[1, 800]]}))
    correction("btag_2017.json.gz", "deepJet_shape", "x", pt="real")
    toys.events["top"] |= {
        "L1PreFiringWeight_Nom": np.full(700, 0.9),
        "L1PreFiringWeight_Up": np.full(700, 0.95),
    }
    files = {"top_2017.root": "top", "top_2018.root": "W"}
    result = toys.run(
        snippet("corrections.md", "eras:"), files=files, samples=[], preselection={"tag": "rate > btag_cut"}
    )
    early = 832 * 41_500 / 2.5e8 * np.sum(toys.events["top"]["rate"] > 0.304)
    late = 832 * 59_800 / 3.4e8 * np.sum(toys.events["W"]["rate"] > 0.278)
    assert result.regions["signal"].before.processes["top"].value == pytest.approx(0.9 * early + late)
    assert result.systematics["prefiring"].up == pytest.approx({"top_2017": 0.95 * early, "top_2018": late})


def test_defaults_serve_only_the_files_that_lack_a_branch(toys):
    toys.events["W"] |= {
        "HLT_IsoTkMu24": np.full(700, True),
        "Jet_puId": 0 * toys.events["W"]["Jet_hadronFlavour"],
    }
    variables = {"sum(jets.puId)": {}, "where(HLT_IsoTkMu24, 1, 0)": {}}
    toys.run(snippet("corrections.md", "defaults:"), objects={"jets": {"from": "Jet"}}, variables=variables)
    found = {name: [toys.selected(name).values(each).sum() for each in variables] for name in ("top", "W")}
    assert found == {"top": [7 * ak.count(toys.events["top"]["Jet_pt"]), 0], "W": [0, 700]}


def test_urls_and_a_list_of_files(toys, study, monkeypatch):
    """A server on loopback stands in for both of the page's; `tests/systems` has XRootD itself."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("run2018B.txt").write_text("# Run B\nlocal/*.root\n")
    for number, path in enumerate(["store/data/a.root", "data/b.root", "local/c.root"]):
        Path(path).parent.mkdir(parents=True)
        study.tree(path, event=10 * number + np.arange(10))
    with web_server(study.folder) as server:
        text = re.sub(r"\w+://[^/]+/+", f"{server.url}/", snippet("batch.md", "://"))
        assert flow(toys.run(text, samples=[]), "data") == [(30, 30)]


def test_each_kind_of_systematic(toys):
    top = toys.events["top"]
    top["LHEPdfWeight"] = ak.from_regular(np.tile([1] + [1.01] * 100 + [2], (700, 1)))
    toys.events["W"]["genWeight"][:] = 1
    for events in toys.events.values():
        events["Jet_pt"] = ak.singletons(events["pt_1"])
    text = snippet("systematics.md", "envelope:")
    text += "samples:\n" + re.sub(r"(?m)^", "  ", snippet("systematics.md", "replaces:"))
    result = toys.run(
        text,
        files={"tt_pythia.root": "top", "tt_herwig.root": "W"},
        samples=["signal"],
        luminosity_inv_fb=0.001,
        weights={"pileup": "puWeight"},
        preselection={"hard": "Jet_pt[0] > 50"},
    )

    def total(events=top, weight="puWeight", scale=1):
        return 832 * np.mean(events[weight] * (events["pt_1"] * scale > 50))

    assert list(result.regions["signal"].before.samples) == ["signal", "top"]
    assert {name: shift.up["top"] for name, shift in result.systematics.items()} == pytest.approx(
        {
            "luminosity": 1.025 * total(),
            "top_rate": 1.06 * total(),
            "pileup": total(weight="puWeightUp"),
            "jet_energy": total(scale=1.03),
            "shower": total(toys.events["W"]),
            "pdf": 1.1 * total(),
        }
    )
    assert result.systematics["shower"].down["top"] == pytest.approx(2 * total() - total(toys.events["W"]))
