import numpy as np
import pytest
import uproot

from evsel.toys.gaussian import write_rare_signal


def test_rare_signal_is_two_unit_gaussians_with_distinct_events(tmp_path):
    write_rare_signal(tmp_path, seed=1, n_signal=10_000, n_background=20_000)
    signal, background = (
        uproot.concatenate({tmp_path / f"{name}.root": "Events"}, library="np")
        for name in ("signal", "background")
    )
    # Both tolerances are four standard errors.
    offset = [signal[name].mean() - background[name].mean() for name in ("x1", "x2")]
    assert np.hypot(*offset) == pytest.approx(2.5, abs=0.05)
    for sample in (signal, background):
        np.testing.assert_allclose(np.cov(sample["x1"], sample["x2"]), np.eye(2), atol=0.06)
    assert len(np.union1d(signal["event"], background["event"])) == 30_000
