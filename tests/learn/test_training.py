from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evsel.errors import EvselError

BEST_AUC = 0.8413


@pytest.mark.parametrize("rule", ["drop", "absolute", "reweight"])
def test_every_model_learns_with_a_fifth_of_the_weights_negative(gaussians, trained, scores, quick, rule):
    models, fresh = trained(gaussians(negative=0.2), rule=rule, **quick), gaussians(20_000, seed=1)
    score = scores(models, fresh)
    assert score.dtype == np.float32
    assert 0 <= score.min() < 0.1 < 0.9 < score.max() <= 1
    # A thousand training events cost a forest up to 0.05; the test events add an error of 0.003.
    assert BEST_AUC - 0.06 < roc_auc_score(fresh.is_signal, score) < BEST_AUC + 0.01


@pytest.mark.parametrize("rule", ["drop", "reweight"])
def test_the_scale_of_the_weights_changes_no_score(gaussians, trained, scores, quick, rule):
    data = gaussians(600, negative=0.2)
    expected = scores(trained(data, rule=rule, **quick), data)
    for scale in (1e-3, 2e5):
        scaled = replace(data, weight=data.weight * scale)
        np.testing.assert_array_equal(scores(trained(scaled, rule=rule, **quick), data), expected)


def test_the_number_of_cores_changes_no_score(gaussians, trained, scores, quick):
    data = gaussians(600, n_folds=5)
    one, two, many = (scores(trained(data, cores=cores, **quick), data) for cores in (1, 2, 16))
    np.testing.assert_array_equal(one, two)
    np.testing.assert_array_equal(one, many)


def test_the_seed_changes_a_forest(gaussians, trained, scores):
    data = gaussians(300)
    first, second = (scores(trained(data, "forest", seed=seed, n_estimators=3), data) for seed in (1, 2))
    assert not np.array_equal(first, second)


def test_no_row_is_scored_by_a_model_that_saw_its_fold(gaussians, trained, scores, quick):
    data = gaussians(600, negative=0.1)
    own = data.fold == 1
    spoilt = replace(
        data,
        x=np.where(own, 100 - data.x, data.x),
        is_signal=data.is_signal ^ own,
        weight=np.where(own, 5 * np.abs(data.weight), data.weight),
    )
    before, after = (scores(trained(events, rule="reweight", **quick), data) for events in (data, spoilt))
    np.testing.assert_array_equal(after[own], before[own])
    assert not np.array_equal(after[~own], before[~own])


def test_a_score_does_not_depend_on_the_other_rows_or_threads(gaussians, trained, scores, quick):
    models, data = trained(gaussians(600), **quick), gaussians(60_000, seed=1)
    pieces = np.split(np.arange(60_000), [0, 1, 8, 265, 1000, 7001])
    with ThreadPoolExecutor(3) as pool:
        parts = pool.map(
            lambda rows: scores(models, replace(data, x=data.x[:, rows], fold=data.fold[rows])), pieces
        )
        np.testing.assert_array_equal(np.concatenate(list(parts)), scores(models, data))


def test_scores_are_those_of_the_pipelines(gaussians, trained, scores, quick):
    data = gaussians(600)
    models = trained(data, **quick)
    expected = np.array([pipeline.predict_proba(data.x.T)[:, 1] for pipeline in models.pipelines])
    np.testing.assert_allclose(scores(models, data), expected[data.fold, np.arange(600)], atol=1e-6)


def test_columns_are_matched_by_name(gaussians, trained, scores):
    data = gaussians(300)
    models = trained(data, "logistic")
    columns = {"extra": data.x[0], **dict(zip(data.features[::-1], data.x[::-1], strict=True))}
    np.testing.assert_array_equal(models.score(columns, data.fold), scores(models, data))
    with pytest.raises(EvselError, match="folds 0 to 2, but the events have folds 1 to 3"):
        models.score(columns, data.fold + 1)
    with pytest.raises(EvselError, match=r"has the shape \(300,\), not \(10,\)"):
        models.score(columns, data.fold[:10])
    columns["renamed"] = columns.pop("a < b")
    with pytest.raises(EvselError, match="trained on 'a < b', which the input lacks"):
        models.score(columns, data.fold)


def test_logistic_finds_the_likelihood_ratio_of_two_gaussians(gaussians, trained, scores):
    data = gaussians(30_000)
    expected = 1 / (1 + np.exp(1 - data.x[0] - data.x[1]))
    assert np.abs(scores(trained(data, "logistic"), data) - expected).mean() < 0.01


def test_a_missing_value_is_information(gaussians, trained, scores, quick):
    data = gaussians(600)
    data.x[2] = np.where(data.is_signal, np.nan, data.x[0])
    assert roc_auc_score(data.is_signal, scores(trained(data, **quick), data)) > 0.98


def test_a_dozen_events_are_enough_to_run(gaussians, trained, scores, quick):
    data = replace(gaussians(12), fold=np.arange(12) % 3)
    assert np.isfinite(scores(trained(data, **quick), data)).all()


def test_a_fold_that_holds_all_the_signal_is_an_error(gaussians, trained):
    data = gaussians(300)
    with pytest.raises(EvselError, match="outside fold 2 hold no signal with a positive yield"):
        trained(replace(data, fold=np.where(data.is_signal, 2, data.fold)), "logistic", cores=2)


def test_a_sample_of_negative_yield_is_left_out_with_a_note(gaussians, trained, scores):
    data = replace(gaussians(300), sample_names=["H", "top", "QCD"])
    negative, absent = (replace(data, weight=np.where(data.sample == 2, w, data.weight)) for w in (-1, 0))
    models = trained(negative, "logistic")
    assert models.notes[0].startswith("The sample 'QCD' was left out of the training of 3 of the 3 models")
    np.testing.assert_array_equal(scores(models, data), scores(trained(absent, "logistic"), data))


def test_a_classifier_can_have_its_own_rule_for_negative_weights(gaussians, trained, scores):
    data = gaussians(300, negative=0.2)
    own = trained(data, "logistic", rule="drop", own={"negative_weights": "absolute"})
    np.testing.assert_array_equal(scores(own, data), scores(trained(data, "logistic", rule="absolute"), data))


def test_a_warning_of_the_library_becomes_a_note(gaussians, trained):
    (note,) = trained(gaussians(300), "logistic", l1_ratio=0.5, max_iter=1).notes
    assert note.startswith("The library warned: The max_iter was reached")
