"""Four-vectors as arrays whose first axis is (E, px, py, pz), in GeV."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from evsel.arrays import Floats


def four_vector(px: Floats, py: Floats, rapidity: Floats, mass: Floats | float) -> Floats:
    """Build four-vectors from their transverse momentum, rapidity and mass."""
    transverse_mass = np.sqrt(px**2 + py**2 + mass**2)
    return np.stack([transverse_mass * np.cosh(rapidity), px, py, transverse_mass * np.sinh(rapidity)])


def invariant_mass(p: Floats) -> Floats:
    """The mass of each four-vector."""
    mass: Floats = np.sqrt(np.maximum(p[0] ** 2 - p[1] ** 2 - p[2] ** 2 - p[3] ** 2, 0))
    return mass


def direction(p: Floats) -> tuple[Floats, Floats, Floats]:
    """The pt, eta and phi of each four-vector. An absent particle, all zeros, gives zeros."""
    pt = np.sqrt(p[1] ** 2 + p[2] ** 2)
    return pt, np.arcsinh(p[3] / np.maximum(pt, 1e-9)), np.arctan2(p[2], p[1])


def decay(
    parent: Floats, first: Floats | float, second: Floats | float, rng: Generator, *, forward: float = 0.0
) -> tuple[Floats, Floats]:
    """Split each parent into two daughters of the given masses.

    The decay is isotropic in the parent's rest frame. A `forward` between 0 and 1 draws it towards the
    beams, as in a t-channel process.

    Examples
    --------
    >>> a, b = decay(np.array([[130.0], [30.0], [0.0], [40.0]]), 5.0, 0.0, np.random.default_rng(1))
    >>> invariant_mass(a).round(6), invariant_mass(a + b).round(6)
    (array([5.]), array([120.]))
    """
    mass = invariant_mass(parent)
    energy = (mass**2 + first**2 - second**2) / (2 * mass)
    momentum = np.sqrt(np.maximum(energy**2 - first**2, 0))
    uniform = rng.uniform(-1, 1, mass.shape)
    cos_theta = np.copysign(np.abs(uniform) ** (1 - forward), uniform)
    pt = momentum * np.sqrt(1 - cos_theta**2)
    phi = rng.uniform(-np.pi, np.pi, mass.shape)
    at_rest = np.stack([energy, pt * np.cos(phi), pt * np.sin(phi), momentum * cos_theta])
    daughter = _boost(at_rest, parent, mass)
    return daughter, parent - daughter


def _boost(p: Floats, frame: Floats, mass: Floats) -> Floats:
    """Take `p` from the rest frame of `frame`, whose mass is given, to the laboratory."""
    energy = (p * frame).sum(axis=0) / mass
    return np.vstack([energy, p[1:] + frame[1:] * (p[0] + energy) / (frame[0] + mass)])
