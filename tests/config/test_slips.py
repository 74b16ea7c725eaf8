"""The usual mistakes of a new user: each is refused, with the right spelling."""

import awkward as ak
import pytest

from harness import sample


@pytest.fixture
def settings(study):
    jets = ak.Array([[40.0], [50.0, 60.0]])
    mc, data = study.tree("mc.root", Jet_pt=jets, w=[1.0, 2.0]), study.tree("data.root", Jet_pt=jets)
    samples = {"mc": sample("signal", mc), "data": sample("data", data)}
    return {"samples": samples, "generator_weight": "w", "objects": {"jets": {"from": "Jet"}}}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"weights": {"gen": "w"}}, "'w' is already applied as 'generator_weight', and would count twice"),
        ({"systematics": {"jes": {"up": {"Jet_pt": 1.03}}}}, "to scale them, write Jet_pt * 1.03"),
        ({"systematics": {"lumi": {"scale": 1.025}}}, "is a relative change, such as 0.025"),
        ({"systematics": {"lumi": 0.025}}, "its keys are scale, up, down"),
        ({"weights": {"pileup": "puWeight"}}, "[in all simulation]"),
        ({"variables": {"qqq": {}}}, "[in every file]"),
        ({"preselection": ["count(jets) > 1"]}, "write, say, 'two jets: count(jets) >= 2'"),
        ({"preselection": {"two": "ak.num(jets) > 1"}}, "no modules or methods; write count(jets)"),
        ({"objects": {"jets": {"from": "Jet", "cut": "pt > 30"}}}, "did you mean 'keep'?"),
        ({"samples": {"mc": sample("signal", "mc\\a.root")}}, "write / between folders, as in mc/a.root"),
        ({"luminosity": 2}, "did you mean 'luminosity_inv_fb'?"),
        ({"regions": {"SR": "count(jets) > 1"}}, "call your signal region 'signal'"),
        ({"classifiers": {"a": {"model": "BDT"}}}, "did you mean 'boosting'?"),
    ],
)
def test_one_message_with_the_fix(study, settings, edit, message):
    (line,) = study.error(**settings | edit).splitlines()
    assert message in line


def test_a_working_point_may_be_varied_to_a_number(study, settings):
    result = study.run(
        **settings,
        define={"threshold": 45},
        preselection={"jet": "any(jets.pt > threshold)"},
        systematics={"cut": {"up": {"threshold": 35}}},
    )
    assert result.systematics["cut"].up["mc"] == 3


@pytest.mark.parametrize("flag", [True, False])
def test_blind_takes_a_flag(study, settings, flag):
    result = study.run(**settings, blind=flag)
    assert (result.blinded, result.regions["signal"].before.data is None) == (flag, flag)
