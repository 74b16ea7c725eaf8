import awkward as ak
import numpy as np
import pytest
import vector

from evsel.toys.nanoaod import simulate
from evsel.toys.processes import PROCESSES


def simulated(process, seed=1, n=10_000):
    (events,) = simulate(process, n, np.random.default_rng(seed))
    return events


@pytest.mark.parametrize("process", PROCESSES)
def test_transverse_momentum_is_conserved(process):
    truth = PROCESSES[process](1000, np.random.default_rng(1))
    total = truth.quarks.sum(axis=1) + truth.muons.sum(axis=1) + truth.invisible
    np.testing.assert_allclose(total[1:3], 0, atol=1e-6)


@pytest.mark.parametrize(("process", "mass"), [("WH", 125.0), ("diboson", 91.2)])
def test_tagged_jets_peak_at_the_resonance(process, mass):
    jets = simulated(process)["Jet"]
    jets = jets[jets.btag > 0.8]
    jets = vector.zip({name: jets[ak.num(jets) == 2][name] for name in ("pt", "eta", "phi", "mass")})
    low, median, high = np.quantile((jets[:, 0] + jets[:, 1]).mass.to_numpy(), [0.16, 0.5, 0.84])
    # The jets' own masses and their pt threshold raise the peak by a few per cent.
    assert median == pytest.approx(mass, rel=0.04)
    assert 0.08 < (high - low) / 2 / mass < 0.16


def test_jets_are_sorted_and_truncated_as_in_nanoaod():
    pt = simulated("top")["Jet"].pt
    assert ak.all(pt[:, :-1] >= pt[:, 1:])
    assert not np.any(ak.flatten(pt).to_numpy().view(np.uint32) % 2**13)


def test_another_seed_gives_other_events():
    assert np.array_equal(simulated("WH", 1, 100)["MET_pt"], simulated("WH", 1, 100)["MET_pt"])
    assert not np.array_equal(simulated("WH", 1, 100)["MET_pt"], simulated("WH", 2, 100)["MET_pt"])
