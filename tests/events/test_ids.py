import numpy as np
import pytest

from evsel.events import columns
from harness import LOGISTIC, count, flow, sample

BIG = 2**53


def test_shared_data_events_count_once_from_the_first_row(study):
    # BIG and BIG + 1 are the same double; event 7 has two candidates in each file.
    first = study.tree("a.root", run=[1, 1, 1, 1, 1], event=[BIG, 2309460469, 7, 7, 9], x=[1, 1, 1, 1, -1])
    second = study.tree(
        "b.root", run=[1, 1, 1, 1, 1, 2], event=[BIG + 1, 2309460469, 7, 7, 9, 9], x=[1, 1, 1, 1, -1, -1]
    )
    samples = {"a": sample("data", first), "b": sample("data", second)}
    result = study.run(samples=samples, event_id=["run", "event"], preselection={"c": "x > 0"}, chunk_size=2)
    assert flow(result, "a") == [(5, 5), (4, 4)]
    assert flow(result, "b") == [(2, 2), (1, 1)]
    assert result.regions["signal"].before.data.n_events == 5
    assert result.survey.n_duplicates == 4


def test_float_ids_are_compared_bitwise(study):
    files = study.tree("a.root", t=[0.1, 0.3]), study.tree("b.root", t=[0.1, 0.1 + 0.2])
    assert count(study.run(samples={"d": sample("data", *files)}, event_id=["t"]), "d").n_events == 3


def test_files_of_one_name_without_ids_are_different_events(study):
    files = [study.tree(f"{era}/tree_1.root", x=[1.0, 2.0]) for era in ("RunB", "RunC")]
    result = study.run(samples={"d": sample("data", *files)})
    assert count(result, "d").n_events == 4
    assert len(set(study.events().view("d", "signal").column(columns.KEY))) == 4
    assert any("no event_id" in warning for warning in result.warnings)


def test_folds_are_equal_and_keep_candidates_together(study):
    rng = np.random.default_rng(0)
    event = np.repeat(np.arange(0, 2000, 2), 3)
    file = study.tree(
        "a.root", event=event, x=rng.normal(size=3000), matched=np.tile([True, False, False], 1000)
    )
    samples = {
        "s": sample("signal", file, where="matched"),
        "b": sample("background", file, where="not matched"),
    }
    study.run(samples=samples, event_id=["event"], features=["x"], classifiers=LOGISTIC)
    view = study.events().together(["s", "b"], "signal")
    assert np.bincount(view.fold()).tolist() == [600] * 5
    assert len(set(zip(view.column(columns.identifier(0)), view.fold(), strict=True))) == 1000


def test_each_sample_is_stratified_and_data_is_uniform(study):
    study.run(**study.gaussians(n_signal=105), regions={"signal": "c < 0.5", "cr": "c >= 0.5"})
    events = study.events()
    for name in ("sig", "bkg"):
        assert np.ptp(np.bincount(events.view(name, "signal").fold())) <= 1
    # About 400 +- 18 in each fold.
    assert np.bincount(events.view("data", "cr").fold()) == pytest.approx(400, abs=75)


def test_folds_by_expression_are_exact_above_2_to_the_53(study):
    rng = np.random.default_rng(0)
    files = [study.tree(f"{i}.root", event=BIG + np.arange(90), x=rng.normal(i, 1, 90)) for i in range(2)]
    samples = {"s": sample("signal", files[0]), "b": sample("background", files[1])}
    study.run(samples=samples, features=["x"], classifiers=LOGISTIC, folds={"by": "event % 3"})
    assert study.events().view("s", "signal").fold().tolist() == [(BIG + i) % 3 for i in range(90)]


@pytest.mark.parametrize(("feature", "named"), [("event", "the event's id"), ("abs(w)", "a weight")])
def test_ids_and_weights_are_no_features(study, feature, named):
    files = [study.tree(f"{i}.root", event=[1, 2], w=[1.0, 2.0]) for i in range(2)]
    samples = {"s": sample("signal", files[0]), "b": sample("background", files[1])}
    message = study.error(
        samples=samples, event_id=["event"], generator_weight="w", features=[feature], classifiers=LOGISTIC
    )
    assert (
        f"features[0]: uses {feature.removeprefix('abs(').removesuffix(')')!r}, which is {named}" in message
    )


def test_label_as_feature_is_named_as_a_leak(study):
    settings = study.gaussians()
    for name, value in (("sig", 1), ("bkg", 0), ("data", 0)):
        settings["samples"][name]["define"] = {"kind": str(value)}
    result = study.run(**settings | {"features": ["x", "kind"]})
    assert any("'kind' alone separates" in warning for warning in result.warnings)


def test_branch_that_data_lacks_is_refused(study):
    settings = study.gaussians()
    study.tree("data.root", event=[1], x=[1.0])
    assert "only simulation has it" in study.error(**settings)


@pytest.mark.parametrize(("blind", "is_told"), [("none", True), ("x > 0", False)])
def test_candidates_in_data_are_named_unless_they_are_blinded(study, blind, is_told):
    samples = {"d": sample("data", study.tree("d.root", event=[1, 3, 1, 2], x=[1.0, 1.0, 2.0, -1.0]))}
    warnings = study.run(samples=samples, event_id=["event"], blind=blind).warnings
    assert any(text.startswith("Rows of d (1.33 an event) share an event_id") for text in warnings) == is_told
