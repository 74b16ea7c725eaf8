"""How often control regions agree, over toys that go through the whole analysis."""

import numpy as np
import pytest

from harness import LOGISTIC, count, sample

N_FEATURES, N_DATA, N_SIMULATED = 6, 5000, 50_000
N_REGIONS = 50


def verdicts(study, seed, shift):
    """One training serves `N_REGIONS` control regions, each a toy with its own data and simulation."""
    rng, features = np.random.default_rng(seed), [f"x{i}" for i in range(N_FEATURES)]

    def write(name, n_control, n_training, centre, **more):
        toy = np.concatenate([np.repeat(np.arange(N_REGIONS), n_control), np.full(n_training, -1)]).astype(
            np.int8
        )
        values = rng.standard_normal((N_FEATURES, len(toy)), np.float32) + np.float32(centre)[:, None]
        return study.table(name, toy=toy, **dict(zip(features, values, strict=True)), **more)

    n_data = rng.poisson(N_DATA, N_REGIONS)
    samples = {
        "s": sample("signal", write("s.parquet", 0, 5000, [0.7] * N_FEATURES), **{"yield": 100}),
        "b": sample(
            "background", write("b.parquet", N_SIMULATED, 20_000, [0] * N_FEATURES), generator_weight=0.1
        ),
        "d": sample("data", write("d.parquet", n_data, 0, [0, 0, shift, 0, 0, 0])),
    }
    regions = {"signal": "toy == -1"} | {f"toy {i}": f"toy == {i}" for i in range(N_REGIONS)}
    bins = {name: {"bins": 2, "range": [-1, 1]} for name in features}
    result = study.run(
        samples=samples, regions=regions, features=features, classifiers=LOGISTIC, variables=bins
    )
    assert count(result, "d", "toy 0").n_events == n_data[0]
    return [result.regions[name] for name in regions if name != "signal"]


def test_same_law_agrees(study):
    regions = [region for seed in range(4) for region in verdicts(study, seed, 0.0)]
    assert np.mean([region.verdict == "agrees" for region in regions]) >= 0.92
    # Each single test has a flat p-value: 5 % of them fall below 0.05.
    p_values = [comparison.p_value for region in regions for comparison in region.comparisons]
    assert np.mean(np.less(p_values, 0.05)) == pytest.approx(0.05, abs=0.02)


def test_feature_shifted_by_a_tenth_of_a_sigma_disagrees(study):
    regions = [region for seed in range(2) for region in verdicts(study, seed, 0.1)]
    assert np.mean([region.verdict == "disagrees" for region in regions]) > 0.9
    assert np.mean([region.comparisons[0].variable == "x2" for region in regions]) > 0.8


def test_nearly_empty_region_has_too_few_events(study):
    result = study.run(
        **study.gaussians(), regions={"signal": "c < 0.5", "corner": "c > 0.999", "none": "c > 2"}
    )
    assert [result.regions[name].verdict for name in ("corner", "none")] == ["too few events"] * 2
