"""Toy proton collisions with a W boson that decays to a muon: WH and its backgrounds.

Each process is a chain of two-body decays of a system that recoils against radiated jets, so momentum is
conserved and each resonance has its mass. The spectra are plausible shapes, not matrix elements.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evsel.arrays import Floats, Mask
from evsel.toys.kinematics import decay, four_vector

HIGGS_MASS = 125.0
TOP_MASS = 172.5
W_MASS, W_WIDTH = 80.4, 2.1
Z_MASS, Z_WIDTH = 91.2, 2.5
BOTTOM_MASS = 4.8
MUON_MASS = 0.1057
MAX_RADIATED = 4


@dataclass(frozen=True)
class Collisions:
    """The true particles of some events. Four-vectors are (4, particles, events); zeros are absent ones."""

    quarks: Floats
    is_bottom: Mask
    muons: Floats
    invisible: Floats
    """The sum of all that the detector cannot see: (4, events)."""


def higgs_and_w(n: int, rng: Generator) -> Collisions:
    """WH -> mu nu b b."""
    return _w_and_pair(np.full(n, HIGGS_MASS), rng.gamma(1.7, 70, n), rng, bottom_fraction=1.0, forward=0.0)


def diboson(n: int, rng: Generator) -> Collisions:
    """WZ -> mu nu q q, enriched in b quarks."""
    z_mass = _breit_wigner(Z_MASS, Z_WIDTH, n, rng)
    return _w_and_pair(z_mass, rng.gamma(1.5, 65, n), rng, bottom_fraction=0.6, forward=0.4)


def w_and_jets(n: int, rng: Generator) -> Collisions:
    """W -> mu nu with two jets whose mass has no peak, enriched in b quarks."""
    pair_mass = 2 * BOTTOM_MASS + rng.gamma(2.0, 55, n)
    return _w_and_pair(pair_mass, rng.gamma(1.4, 55, n), rng, bottom_fraction=0.35, forward=0.5)


def top_pair(n: int, rng: Generator) -> Collisions:
    """Two top quarks. One W gives a muon; the other gives quarks, a muon, or a lepton that is missed."""
    system, radiated = _produce(2 * TOP_MASS + rng.gamma(1.6, 80, n), 1.2, rng)
    (w1, b1), (w2, b2) = (
        decay(top, _breit_wigner(W_MASS, W_WIDTH, n, rng), BOTTOM_MASS, rng)
        for top in decay(system, TOP_MASS, TOP_MASS, rng, forward=0.25)
    )
    muon, neutrino = decay(w1, MUON_MASS, 0.0, rng)
    first, second = decay(w2, 0.0, 0.0, rng)
    channel = rng.random(n)
    hadronic, muonic = channel < 0.7, channel > 0.92
    return Collisions(
        quarks=np.stack([b1, b2, first * hadronic, second * hadronic, *radiated], axis=1),
        is_bottom=_first_two(np.full(n, True), 4 + MAX_RADIATED),
        muons=np.stack([muon, first * muonic], axis=1),
        invisible=neutrino + w2 * ~hadronic - first * muonic,
    )


PROCESSES: dict[str, Callable[[int, Generator], Collisions]] = {
    "WH": higgs_and_w,
    "wjets": w_and_jets,
    "top": top_pair,
    "diboson": diboson,
}


def _w_and_pair(
    pair_mass: Floats, kinetic_energy: Floats, rng: Generator, *, bottom_fraction: float, forward: float
) -> Collisions:
    n = len(pair_mass)
    w_mass = _breit_wigner(W_MASS, W_WIDTH, n, rng)
    system, radiated = _produce(w_mass + pair_mass + kinetic_energy, 0.9, rng)
    w, pair = decay(system, w_mass, pair_mass, rng, forward=forward)
    muon, neutrino = decay(w, MUON_MASS, 0.0, rng)
    return Collisions(
        quarks=np.stack([*decay(pair, BOTTOM_MASS, BOTTOM_MASS, rng), *radiated], axis=1),
        is_bottom=_first_two(rng.random(n) < bottom_fraction, 2 + MAX_RADIATED),
        muons=muon[:, np.newaxis],
        invisible=neutrino,
    )


def _produce(mass: Floats, mean_radiated: float, rng: Generator) -> tuple[Floats, list[Floats]]:
    """A system of the given mass, and the radiated jets against which it recoils."""
    shape = (MAX_RADIATED, len(mass))
    pt = (15 + rng.exponential(22, shape)) * (rng.random(shape) < mean_radiated / MAX_RADIATED)
    phi = rng.uniform(-np.pi, np.pi, shape)
    jets = four_vector(pt * np.cos(phi), pt * np.sin(phi), rng.normal(0, 2.0, shape), 0.0)
    _, px, py, _ = jets.sum(axis=1)
    return four_vector(-px, -py, rng.normal(0, 1.1, len(mass)), mass), list(jets.swapaxes(0, 1))


def _breit_wigner(mass: float, width: float, n: int, rng: Generator) -> Floats:
    # The tails end at seven widths, so that every decay stays above its threshold.
    return mass + width / 2 * np.tan(rng.uniform(-1.5, 1.5, n))


def _first_two(flag: Mask, n_quarks: int) -> Mask:
    return (np.arange(n_quarks) < 2)[:, np.newaxis] & flag
