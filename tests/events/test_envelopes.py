import awkward as ak
import numpy as np
import pytest
import uproot

from harness import count, sample

N = 400
SCALES = [0, 1, 3, 5]
CUT = {"preselection": {"x": "x > 0.5"}, "generator_weight": "gen"}


@pytest.fixture
def made(study):
    """Members that are single precision, as in NanoAOD, and that grow with x."""
    rng = np.random.default_rng(5)
    x, gen = rng.random(N), rng.choice([2.0, 2.0, 2.0, -2.0], N)
    members = (1 + np.outer(x, [0.3, 0.1, 9, -0.2, 0, -0.05]) + rng.normal(0, 0.01, (N, 6))).astype("f4")
    runs = {"sumw": [4000.0, 6000.0], "rel": ak.Array([[1.5, 1, 1, 0.5, 1, 1], [1.0, 1, 1, 1.0, 1, 1]])}
    study.tree("b.root", x=x, gen=gen, lhe=ak.from_regular(members), beside={"Runs": runs})
    return x, gen, members.astype(float)


def envelope(combine="max", **more):
    return {"env": {"envelope": "lhe", "indices": SCALES, "combine": combine, **more}}


def by_cross_section(total="all_entries", **more):
    samples = {"b": sample("background", "b.root", cross_section_pb=1, sum_of_weights=total, **more)}
    return {"samples": samples, "luminosity_inv_fb": 1, **CUT}


@pytest.mark.parametrize(
    ("combine", "sides"),
    [
        ("max", lambda d: (d.max(), d.min())),
        ("rms", lambda d: np.sqrt(np.mean(d**2)) * np.array([1, -1])),
        ("hessian", lambda d: np.sqrt(np.sum(d**2)) * np.array([1, -1])),
        ("hessian_pairs", lambda d: np.sqrt(np.sum(d**2) / 2) * np.array([1, -1])),
    ],
)
def test_members_combine_in_yields_and_in_each_bin(study, made, combine, sides):
    x, gen, members = made

    def expected(inside):
        return np.array(sides(gen[inside] @ (members[inside][:, SCALES] - 1)))

    result = study.run(
        samples={"b": sample("background", "b.root")},
        systematics=envelope(combine),
        variables={"x": {"bins": [0.5, 0.7, 1]}},
        **CUT,
    )
    shift, nominal = result.systematics["env"], gen[x > 0.5].sum()
    assert [shift.up["b"], shift.down["b"]] == pytest.approx(nominal + expected(x > 0.5))
    assert result.regions["signal"].before.prediction_systematic ** 2 == pytest.approx(
        np.mean(expected(x > 0.5) ** 2)
    )
    bins = [(x > 0.5) & (x < 0.7), x >= 0.7]
    band = [np.sqrt(np.sum(gen[inside] ** 2) + np.mean(expected(inside) ** 2)) for inside in bins]
    assert result.survey.distributions[0].prediction_error == pytest.approx(band)
    assert not result.warnings


def test_keep_total_holds_the_cross_section_before_where_whatever_the_chunks(study, made):
    x, gen, members = made
    settings = by_cross_section(where="x < 0.9") | {"systematics": envelope(keep_total=True)}
    result = study.run(**settings)
    inside = (x > 0.5) & (x < 0.9)
    yields = (1000 * (gen[inside] @ members[inside]) / (gen @ members))[SCALES]
    assert result.systematics["env"].up["b"] == pytest.approx(yields.max())
    assert result.systematics["env"].down["b"] == pytest.approx(yields.min())
    (study.folder / ".evsel").rename(study.folder / "old")
    assert study.run(chunk_size=37, **settings).systematics == result.systematics


def test_keep_total_holds_a_stated_yield(study, made):
    result = study.run(
        samples={"b": sample("background", "b.root", where="x < 0.9", **{"yield": 50})},
        weights={"w": "1 + x"},
        systematics=envelope("hessian", keep_total=True),
    )
    assert result.systematics["env"].up["b"] == pytest.approx(50, rel=1e-12)


def test_a_skim_takes_the_totals_from_its_bookkeeping(study, made):
    x, gen, members = made
    settings = by_cross_section({"tree": "Runs", "branch": "sumw"})
    assert "do not give the members' totals" in study.error(systematics=envelope(keep_total=True), **settings)
    sums = {"tree": "Runs", "branch": "rel", "times": "sumw"}
    result = study.run(systematics=envelope(keep_total=sums), **settings)
    yields = 1000 * (gen[x > 0.5] @ members[x > 0.5])[SCALES] / np.array([12000, 10000, 8000, 10000])
    assert result.systematics["env"].up["b"] == pytest.approx(yields.max())
    assert count(result, "b").value == pytest.approx(gen[x > 0.5].sum() / 10)


def test_an_envelope_reaches_a_background_from_data(study, made):
    x, gen, members = made
    study.tree("d.root", x=np.full(1000, 0.75))
    result = study.run(
        samples={
            "b": sample("background", "b.root"),
            "d": sample("data", "d.root"),
            "qcd": {"role": "background", "from_regions": {"signal": "high"}, "factor": 0.5},
        },
        generator_weight="gen",
        regions={"signal": "x <= 0.5", "high": "x > 0.5"},
        systematics=envelope(),
    )
    low, high = (gen[inside] @ members[inside][:, SCALES] for inside in (x <= 0.5, x > 0.5))
    assert result.systematics["env"].down["qcd"] == pytest.approx(0.5 * (1000 - high.max()))
    # The envelope of the sum, in which the two samples cancel in part.
    total = low + 0.5 * (1000 - high)
    nominal = gen[x <= 0.5].sum() + 0.5 * (1000 - gen[x > 0.5].sum())
    assert result.ranking[0].background_up == pytest.approx(total.max() / nominal - 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"indices": "1-6"}, "systematics.env.envelope: has 6 item(s) at entry"),
        ({"envelope": "x"}, "'x' gives one value per event, but a list is needed"),
        ({"envelope": "lhe / 0"}, "item 0 is inf at entry"),
        ({"envelope": "lhe * 0", "keep_total": True}, "member 0 sums to 0 in 'b'"),
        ({"keep_total": {"tree": "Runs", "branch": "sumw", "times": "sumw"}}, "a list of at least 6 items"),
        ({"keep_total": {"tree": "Runs", "branch": "Rel", "times": "sumw"}}, "did you mean 'rel'?"),
    ],
)
def test_mistakes_in_an_envelope_are_named(study, made, change, message):
    assert message in study.error(systematics=envelope(**change), **by_cross_section())


def test_a_verdict_counts_only_the_extremes_of_an_envelope(study):
    """Forty members at +-2 % are 2 %, not the 9 % of their squares, so an excess of 15 % disagrees."""
    members = np.tile(np.float32([1.02, 0.98]), (10_000, 20))
    study.tree("b.root", x=np.zeros(10_000), lhe=ak.from_regular(members))
    study.tree("d.root", x=np.zeros(11_500))
    settings = {"samples": {"b": sample("background", "b.root"), "d": sample("data", "d.root")}}
    for combine, verdict in (("max", "disagrees"), ("hessian", "agrees")):
        systematics = envelope(combine, indices="0-39")
        result = study.run(regions={"control": "x < 1"}, systematics=systematics, **settings)
        assert result.regions["control"].verdict == verdict


def test_public_totals_that_are_not_relative_are_refused(study, real_data):
    """This file's LHEScaleSumw_ is near 43."""
    sums = {"tree": "Runs", "branch": "LHEScaleSumw_", "times": "genEventSumw_"}
    assert "must be relative to the nominal weight" in study.error(
        samples={"b": sample("background", real_data / "formats" / "nano_dy.root")},
        systematics=envelope(envelope="LHEScaleWeight", keep_total=sums),
    )


def test_the_scale_weights_of_a_public_nanoaod_file(study, real_data):
    path, indices = real_data / "formats" / "nano_tree.root", [0, 1, 3, 5, 7, 8]
    total = {"tree": "Runs", "branch": "genEventSumw"}
    sums = {"tree": "Runs", "branch": "LHEScaleSumw", "times": "genEventSumw"}
    result = study.run(
        samples={"b": sample("background", path, cross_section_pb=800, sum_of_weights=total)},
        luminosity_inv_fb=1,
        generator_weight="genWeight",
        preselection={"met": "MET_pt > 30"},
        systematics=envelope(envelope="LHEScaleWeight", indices=indices, keep_total=sums),
    )
    with uproot.open(path) as file:
        events = file["Events"].arrays(["genWeight", "LHEScaleWeight", "MET_pt"], cut="MET_pt > 30")
        runs = file["Runs"].arrays(["genEventSumw", "LHEScaleSumw"])
    selected = ak.to_numpy(events.genWeight).astype(float) @ ak.to_numpy(events.LHEScaleWeight)
    yields = (800e3 * selected / (ak.to_numpy(runs.genEventSumw) @ ak.to_numpy(runs.LHEScaleSumw)))[indices]
    shift = result.systematics["env"]
    assert [shift.up["b"], shift.down["b"]] == pytest.approx([yields.max(), yields.min()])
