"""What `evsel inspect` shows."""

import awkward as ak
import numpy as np
import pytest

from evsel.errors import EvselError
from evsel.scaffold.inspection import inspect


@pytest.fixture
def file(study):
    jets = ak.Array([[1.0], [], [2.0, 3.0]])
    return study.tree(
        "f.root",
        **{f"HLT_{number}": np.ones(3, bool) for number in range(70)},
        **{"Jet_btag": jets, "Jet_pt": jets, "run": [1, 1, 1], "evt": [1, 2, 3]},
        **{"weight_mc": np.ones(3), "weight_pileup": np.ones(3)},
        beside={"sumWeights": {"totalEventsWeighted": [9.0]}, "cutflow": np.histogram([1.0])},
    )


def test_a_file_and_its_likely_settings(file):
    text = " ".join(inspect(file).split())
    for part in [
        "Events: 3 sumWeights: 1",
        "Jet: pt, btag",
        "HLT_*(70)",
        "tree: Events event_id: [run, evt] generator_weight: weight_mc",
        "sum_of_weights: FILL_IN",
        "{tree: sumWeights, branch: totalEventsWeighted}; perhaps {histogram: cutflow, bin: N}",
        "Other weights: weight_pileup",
    ]:
        assert part in text


def test_branches_by_pattern(file):
    assert inspect(file, pattern="jet_*").splitlines() == [
        "Jet_btag  list of float",
        "Jet_pt    list of float",
    ]
    assert inspect(file, tree="sumWeights", pattern="events") == "totalEventsWeighted  float"


def test_mistakes(file, study):
    (study.folder / "text.root").write_text("no ROOT file")
    for arguments, message in [
        ({"file": "g.root"}, "did you mean 'f.root'"),
        ({"file": "text.root"}, "text.root: cannot be read"),
        ({"file": file, "tree": "events"}, "did you mean 'Events'"),
        ({"file": file, "pattern": "Jet_pz"}, "did you mean 'Jet_pt'"),
    ]:
        with pytest.raises(EvselError, match=message):
            inspect(**arguments)
