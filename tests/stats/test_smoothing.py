"""Noise in a variation must not steer the cut, and a real trend must."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from evsel.config.cut import CutSettings
from evsel.stats.cut import choose_cut
from evsel.stats.scan import Change, Scan, Scored


def scored(x, weight, *, paired=True):
    rows = np.arange(len(x))
    return Scored(expit(x).astype(np.float32), np.full(len(x), weight), rows % 5, rows if paired else None)


def relative_shift(scan, change, cut):
    place = np.searchsorted(-scan.thresholds[scan.grid], -expit(cut))
    passing = scan.counts().background[scan.grid[place]]
    return scan.shifts([change])[-1, 1, place] / passing, scan.thresholds[scan.grid[place]]


@pytest.fixture(scope="module")
def classes():
    rng = np.random.default_rng(1)
    x = rng.normal(0, 1, 100_000)
    return x, scored(rng.normal(2.5, 1, 20_000), 0.05), scored(x, 1.0)


def test_a_small_sample_of_the_same_law_does_not_move_the_cut(classes):
    """Beyond the cut it has about 25 events, so its raw difference there is 20 %."""
    _, signal, background = classes
    settings = CutSettings(criterion="cross_section")
    free = choose_cut(Scan([signal], [background], 5), settings).thresholds
    for seed in range(5):
        scan = Scan([signal], [background], 5)
        other = scored(np.random.default_rng(seed + 10).normal(0, 1, 5000), 20.0, paired=False)
        shifts = scan.shifts([Change(False, 0, background, other)])
        scan.systematics = lambda of, shifts=shifts: of(shifts) ** 2
        assert choose_cut(scan, settings).thresholds == pytest.approx(free, abs=1e-6)


@pytest.mark.parametrize("cut", [0.0, 1.0, 2.0])
def test_a_real_migration_survives(classes, cut):
    x, signal, background = classes
    found, threshold = relative_shift(
        Scan([signal], [background], 5), Change(False, 0, background, scored(x + 0.1, 1.0)), cut
    )
    place = np.log(threshold / (1 - threshold))
    assert found == pytest.approx(stats.norm.sf(place - 0.1) / stats.norm.sf(place) - 1, rel=0.2)


def test_a_weight_that_grows_in_the_tail_survives(classes):
    x, signal, background = classes
    varied = replace(background, weight=1 + 0.1 * x)
    found, threshold = relative_shift(
        Scan([signal], [background], 5), Change(False, 0, background, varied), 2.5
    )
    assert found == pytest.approx(0.1 * x[background.score >= threshold].mean(), rel=0.02)
