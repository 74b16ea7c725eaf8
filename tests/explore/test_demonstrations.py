"""The unsupervised demonstrations of the lectures, from their configs."""

import numpy as np
import pytest
import uproot
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale

from evsel.api import analyse
from evsel.config.loader import load_settings
from harness import ROOT


@pytest.fixture
def lecture(study):
    def run(name, **overrides):
        config = ROOT / f"configs/lectures/{name}.yaml"
        analysis = load_settings(config).analysis
        samples = {each: {"files": str(study.folder / f"{each}.root")} for each in analysis.samples}
        here = {"toys": {"folder": str(study.folder)}, "samples": samples}
        return analyse(config, here | overrides, report=False).explorations

    return run


def test_pca_of_wine(lecture):
    found = lecture("pca")
    assert found["raw"].projection.variance[0] == pytest.approx(0.998, abs=5e-4)
    assert found["raw"].features[np.argmax(found["raw"].projection.loadings[0])] == "proline"
    variance = found["standardised"].projection.variance
    assert variance[:2] == pytest.approx([0.362, 0.192], abs=5e-4)
    assert sum(variance[:7]) < 0.9 < sum(variance[:8])


def test_maps_of_digits(lecture):
    found = lecture("maps")
    assert sum(found["pca"].projection.variance[:2]) == pytest.approx(0.285, abs=5e-4)
    assert found["pca"].projection.accuracy == pytest.approx(0.603, abs=5e-4)
    # Three binomial standard errors of 1,797 images.
    assert found["tsne"].projection.accuracy == pytest.approx(0.976, abs=0.011)


def test_only_kernel_pca_parts_the_moons_along_its_first_component(lecture):
    def is_parted(found):
        x, moon = np.array(found.projection.map.x), np.array(found.projection.map.group)
        return np.count_nonzero(np.diff(moon[np.argsort(x)])) == 1

    found = lecture("kernel_pca")
    assert is_parted(found["kernel_pca"]) and not is_parted(found["pca"])


def test_elbow_of_four_blobs(lecture):
    found = lecture("elbow")
    sums = found["kmeans"].tuning.elbow
    # Each event has a squared distance of 2 from its blob's centre; merging two blobs adds 8 on average,
    # and halving one takes 1 / (2 pi). The sum of 1,200 squares has a relative error of 4 %.
    assert sums[2] / sums[3] == pytest.approx(5, rel=0.12)
    assert sums[3] / sums[4] == pytest.approx(1.1, abs=0.04)
    for each in found.values():
        assert each.params["n_clusters"] == 4 and each.clusters.quality.adjusted_rand > 0.98


def test_elbow_of_iris(lecture):
    assert lecture("iris")["kmeans"].params["n_clusters"] in (2, 3)


def test_only_dbscan_follows_the_moons(lecture):
    def on_the_moons(found):
        moon = {"upper": 0, "lower": 1}
        pairs = [
            (number, moon[name])
            for number, each in enumerate(filter(None, [*found.clusters.clusters, found.clusters.noise]))
            for name in moon
            for _ in range(round(each.n_events * each.composition[name]))
        ]
        return adjusted_rand_score(*zip(*pairs, strict=True))

    found = lecture("cluster_shapes")
    # An index of 0.25 is 75 % on the right side; three standard errors of that move it by 0.13.
    assert on_the_moons(found["kmeans"]) == pytest.approx(0.25, abs=0.13)
    assert on_the_moons(found["ward"]) == pytest.approx(0.24, abs=0.13)
    assert on_the_moons(found["dbscan"]) > 0.99
    noise = found["dbscan"].clusters.noise
    # Two binomial standard errors.
    assert noise.n_events * noise.composition["outliers"] == pytest.approx(14, abs=4)


def test_local_outlier_factor_ranks_the_scattered_points_first(lecture, study):
    ranked = lecture("local_outliers", explore={"top": 50})["lof"].anomalies.ranked
    assert [each.origin.sample for each in ranked[:25]] == ["scattered"] * 25
    files = [study.folder / f"{name}.root" for name in ("cloud", "scattered")]
    x = uproot.concatenate(dict.fromkeys(files, "Events"), library="np")
    factor = -LocalOutlierFactor(20).fit(scale(np.c_[x["x1"], x["x2"]])).negative_outlier_factor_
    assert [each.origin.id["event"] for each in ranked] == np.argsort(-factor)[:50].tolist()
