import importlib.util
import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from evsel.api import analyse
from evsel.config.methods import METHODS
from evsel.explore.estimators import FuzzyCMeans
from evsel.steps.plan import checked_settings, make_plan
from harness import LOGISTIC, command, sample

BUILT_IN = [name for name in METHODS if name != "umap"]
HAS_UMAP = importlib.util.find_spec("umap") is not None


def two_blobs(study, n=150, distance=12):
    rng, samples = np.random.default_rng(1), {}
    for name, centre in [("a", 0), ("b", distance)]:
        x, y, z = rng.normal(centre, 1, (3, n))
        samples[name] = sample("background", study.tree(f"{name}.root", x=x, y=y, z=z, event=np.arange(n)))
    return {"samples": samples, "event_id": "event"}


def asking(methods, features=("x", "y", "z"), **more):
    return {"explore": {"features": list(features), "methods": methods, **more}}


def test_every_method_finds_two_blobs_and_reaches_the_report(study):
    result = study.run(report=True, plots={"formats": "png"}, **two_blobs(study), **asking(BUILT_IN))
    for name, found in result.explorations.items():
        if found.projection:
            assert found.projection.accuracy > 0.95 and found.projection.chance == 0.5, name
        if found.clusters:
            assert [max(each.composition.values()) for each in found.clusters.clusters[:2]] == [1, 1], name
    kmeans = result.explorations["kmeans"].clusters
    # The median of 150 has a standard error of 0.1.
    assert sorted(each.medians[0] for each in kmeans.clusters) == pytest.approx([0, 12], abs=0.3)
    folder = study.folder / "results/test"
    assert list(json.loads((folder / "summary.json").read_text())["explore"]) == BUILT_IN
    assert sorted(path.name for path in (folder / "plots/explore").iterdir()) == sorted(BUILT_IN)
    assert not result.survey.distributions


def test_umap_works_or_says_how_to_install_it(study):
    settings = two_blobs(study) | asking(["umap"])
    if HAS_UMAP:
        assert study.run(**settings).explorations["umap"].projection.accuracy > 0.95
    else:
        assert "pip install 'evsel[umap]'" in study.error(**settings)


def test_a_subsample_follows_the_weights_and_balance_undoes_them(study):
    settings = two_blobs(study, n=5000)
    settings["samples"]["a"] = sample("background", "a.root", **{"yield": 45_000})
    methods = {
        "drawn": {"method": "agglomerative", "max_events": 500},
        "weighted": {"method": "kmeans", "params": {"n_clusters": 2}},
        "balanced": {"method": "kmeans", "params": {"n_clusters": 2}, "balance": True},
    }
    found = study.run(**settings, **asking(methods)).explorations
    # Three binomial standard errors.
    assert found["drawn"].clusters.clusters[0].n_events == pytest.approx(450, abs=20)
    assert found["drawn"].n_fitted == 500
    assert found["weighted"].clusters.clusters[0].share == pytest.approx(0.9)
    assert found["balanced"].clusters.clusters[0].share == pytest.approx(0.5)


def test_pca_takes_the_weights_and_leaves_out_negative_ones(study):
    x, y, w = np.tile([[1, -1, 0, 0, 50], [0, 0, 1, -1, 50], [3, 3, 1, 1, -1]], 4).astype(float)
    samples = {"a": sample("background", study.tree("a.root", x=x, y=y, w=w))}
    found = study.run(samples=samples, generator_weight="w", **asking("pca", "xy", scaler="none"))
    assert found.explorations["pca"].projection.variance == pytest.approx([0.75, 0.25])
    assert "4 events have a negative weight" in found.explorations["pca"].notes[0]


def test_measures_of_a_partition_by_hand(study):
    x = np.repeat([0.0, 2, 10, 12], 3)
    samples = {"a": sample("data", study.tree("a.root", x=x))}
    methods = {"kmeans": {"params": {"n_clusters": 2}}}
    found = study.run(samples=samples, **asking(methods, "x", scaler="none")).explorations["kmeans"]
    assert found.clusters.quality.within_sum == pytest.approx(12)
    # Each event is 6/5 from its own cluster on average, and 11 or 9 from the other.
    assert found.clusters.quality.silhouette == pytest.approx(1 - (1.2 / 11 + 1.2 / 9) / 2)
    assert found.clusters.quality.adjusted_rand is None


def test_fuzzy_centres_make_the_objective_least():
    rng = np.random.default_rng(1)
    x, weight = rng.normal(0, 1, (200, 2)) + rng.choice([0, 3], (200, 1)), rng.random(200)

    def objective(centres):
        """For m = 2 with the best memberships put in (Hathaway and Bezdek, 1995)."""
        return weight @ (1 / (1 / cdist(x, centres, "sqeuclidean")).sum(axis=1))

    best = FuzzyCMeans(2).fit(x, sample_weight=weight).cluster_centers_
    assert all(objective(best + rng.normal(0, 0.003, (2, 2))) > objective(best) for _ in range(20))


def test_results_depend_on_no_chunk_or_core_and_only_an_edited_method_runs_again(study):
    methods = {name: {"max_events": 100} for name in ("kmeans", "lof", "ica")}
    settings = two_blobs(study, n=400)
    first = study.run(**settings, **asking(methods)).explorations
    before = make_plan(checked_settings(study.config))
    edited = make_plan(checked_settings(study.config, {"explore": {"methods": {"lof": {"top": 3}}}}))
    assert [name for name, path in edited.explorations.items() if not path.exists()] == ["lof"]
    assert edited.survey == before.survey
    (study.folder / ".evsel").rename(study.folder / "old")
    assert analyse(study.config, {"chunk_size": 37}, cores=2, report=False).explorations == first


@pytest.mark.parametrize("blind", ["region", "x > 1", "above_cut"])
def test_nothing_depends_on_blinded_data(study, blind):
    settings = study.gaussians(n_signal=300, n_background=600) | {"blind": blind}
    settings |= asking({name: {"max_events": 200} for name in ("pca", "kmeans", "lof")}, "xy", score="lr")
    x, y = np.random.default_rng(5).normal(0, 1, (2, 500))
    found = []
    for n_hidden in (0, 100):
        far = np.full(n_hidden, 30.0)
        study.tree("data.root", x=np.r_[far, x], y=np.r_[0 * far, y], event=np.arange(100 - n_hidden, 600))
        found.append(study.run(**settings).explorations)
    assert found[0] == found[1]
    assert "Blinded data are left out." in found[0]["lof"].notes
    assert ("data" in found[0]["pca"].processes) == (blind != "region")


def test_the_workflow_colours_a_map_by_score(study):
    settings = study.gaussians(n_signal=200, n_background=200, n_data=50) | {"plots": {"formats": "png"}}
    study.write(**settings, explore={"methods": "pca", "score": "lr"})
    done = command("evsel", "run", study.config, "--cores", "1", folder=study.folder)
    assert done.returncode == 0, done.stderr
    assert (study.folder / "results/test/plots/explore/pca/map_score.png").exists()
    shown = analyse(study.config, report=False).explorations["pca"].projection.map
    score, group = np.array(shown.score), np.array(shown.group)
    assert score[group == 0].mean() > score[group == 1].mean() + 0.2


@pytest.mark.parametrize(
    ("explore", "message"),
    [
        ({"methods": ["k_means"]}, "explore.methods.k_means: no method 'k_means'; did you mean 'kmeans'?"),
        ({"methods": {"dbscan": {"params": {"esp": 1}}}}, "params.esp: dbscan has no parameter 'esp'"),
        ({"methods": {"dbscan": {"params": {"eps": -1}}}}, "params.eps: The 'eps' parameter of DBSCAN"),
        ({"methods": {"lof": {"params": {"n_neighbors": 0}}}}, "explore.methods.lof"),
        ({"methods": {"tsne": {"params": {"perplexity": 900}}}}, "t-SNE cannot be fitted to 300 events"),
        ({"methods": {"dbscan_noise": {"params": {"eps": 1e-6}}}}, "raise eps"),
        ({"methods": {"pca": {"region": "side"}}}, "explore.methods.pca.region: no region 'side'"),
        ({"samples": "c"}, "explore.samples: no sample or process 'c'"),
        ({"score": "bdt"}, "explore.score: no classifier 'bdt'"),
        ({"features": ["x"]}, "explore.features: pca needs at least 2 features"),
        ({"features": ["x", "w"]}, "explore.features[1]: "),
        ({"features": ["0 * x", "0 * y"]}, "all events have the same values"),
    ],
)
def test_mistakes_name_their_setting(study, explore, message):
    assert message in study.error(**two_blobs(study), explore=asking("pca")["explore"] | explore)


def test_blinded_data_alone_cannot_be_explored(study):
    settings = study.gaussians(n_signal=50, n_background=50, n_data=50) | {"classifiers": LOGISTIC}
    message = study.error(**settings, explore={"methods": "lof", "samples": "data"})
    assert "shows 0 events of data" in message and "name a control region" in message


def test_a_calibrated_variable_can_be_explored(study):
    x = np.random.default_rng(1).normal(np.repeat([0, 20], 100))
    samples = {"a": sample("background", study.tree("a.root", x=x, truth=3 * x))}
    calibrations = {"energy": {"model": "linear", "target": "truth", "features": ["x"]}}
    result = study.run(samples=samples, calibrations=calibrations, **asking("kmeans", ["energy + 1"]))
    medians = sorted(each.medians[0] for each in result.explorations["kmeans"].clusters.clusters)
    assert medians == pytest.approx([1 + 3 * np.median(half) for half in np.split(x, 2)], abs=0.2)
