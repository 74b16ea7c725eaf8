"""A toy detector: resolution, acceptance, b-tagging, missing momentum and a muon trigger."""

from __future__ import annotations

from typing import Any

import awkward as ak
import numpy as np
from numpy.random import Generator

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.toys.kinematics import direction
from evsel.toys.processes import MUON_MASS, Collisions

Branches = dict[str, Any]
"""Arrays with one entry per event. A collection, such as `Jet`, is one awkward array of lists of records."""

_Slots = dict[str, Array]
"""Fields of shape (particles, events)."""


def reconstruct(collisions: Collisions, n_vertices: Integers, rng: Generator) -> Branches:
    """Measure the events. Pile-up widens the resolution of the missing momentum."""
    jets, muons = _jets(collisions, rng), _muons(collisions.muons, rng)
    met_x, met_y = _missing_momentum(collisions.invisible, jets, n_vertices, rng)
    has_muon = (muons["pt"] > 5) & (np.abs(muons["eta"]) < 2.4)
    turn_on = 0.95 / (1 + np.exp(24 - (muons["pt"] * has_muon).max(axis=0)))
    return {
        "Jet": _collection(jets, (jets["pt"] > 15) & (np.abs(jets["eta"]) < 4.7)),
        "Muon": _collection(muons, has_muon),
        "MET_pt": truncate(np.hypot(met_x, met_y), 10),
        "MET_phi": truncate(np.arctan2(met_y, met_x), 10),
        "HLT_IsoMu24": rng.random(len(n_vertices)) < turn_on,
        "PV_npvs": n_vertices.astype(np.int32),
    }


def truncate(values: Floats, bits: int) -> Floats:
    """Round to float32 with only so many bits of mantissa, as NanoAOD does to compress better.

    Examples
    --------
    >>> truncate(np.array([1.3, -100.0]), 2)
    array([  1.25, -96.  ], dtype=float32)
    """
    dropped = 23 - bits
    pattern = values.astype(np.float32).view(np.uint32) + np.uint32(1 << (dropped - 1))
    return (pattern >> dropped << dropped).view(np.float32)


def _jets(collisions: Collisions, rng: Generator) -> _Slots:
    true_pt, eta, phi = direction(collisions.quarks)
    pt = np.maximum(rng.normal(true_pt, np.sqrt(1.1**2 * true_pt + (0.06 * true_pt) ** 2)), 0)
    tagger = rng.normal(np.where(collisions.is_bottom & (np.abs(eta) < 2.5), 2.4, -2.5), 1.8)
    return {
        "pt": truncate(pt, 10),
        "eta": truncate(eta, 12),
        "phi": truncate(phi, 12),
        "mass": truncate(pt * rng.uniform(0.08, 0.2, pt.shape), 10),
        "btag": truncate(1 / (1 + np.exp(-tagger)), 10),
        "genPt": truncate(true_pt, 10),
    }


def _muons(muons: Floats, rng: Generator) -> _Slots:
    pt, eta, phi = direction(muons)
    # Protons hold more up quarks than down quarks, so W+ is the more common.
    charge = np.where(rng.random(pt.shape[1]) < 0.57, 1, -1) * (-1) ** np.arange(len(pt))[:, np.newaxis]
    return {
        "pt": rng.normal(pt, 0.015 * pt).astype(np.float32),
        "eta": truncate(eta, 12),
        "phi": truncate(phi, 12),
        "mass": truncate(np.full(pt.shape, MUON_MASS), 10),
        "charge": charge.astype(np.int32),
        "iso": truncate(rng.exponential(0.05, pt.shape), 10),
    }


def _missing_momentum(invisible: Floats, jets: _Slots, n_vertices: Integers, rng: Generator) -> Floats:
    lost = jets["genPt"] - jets["pt"]
    mismeasured = np.stack([(lost * np.cos(jets["phi"])).sum(0), (lost * np.sin(jets["phi"])).sum(0)])
    return rng.normal(invisible[1:3] + mismeasured, 2.2 * np.sqrt(n_vertices))


def _collection(slots: _Slots, seen: Mask) -> Any:
    """The particles that were seen, as one list per event with the hardest first."""
    order = np.argsort(-slots["pt"].T, axis=1, kind="stable")
    event, rank = np.nonzero(np.take_along_axis(seen.T, order, axis=1))
    slot = order[event, rank]
    return ak.unflatten(ak.zip({name: field[slot, event] for name, field in slots.items()}), seen.sum(axis=0))
