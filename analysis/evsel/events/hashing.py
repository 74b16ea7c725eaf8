"""Event ids to keys, and keys to places in [0, 1). Stored models rely on these never changing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evsel.arrays import Floats, Integers


def _mix(state: Integers) -> Integers:
    """One step of SplitMix64 (Steele, Lea and Flood, 2014); a bijection."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state ^= state >> np.uint64(30)
    state *= np.uint64(0xBF58476D1CE4E5B9)
    state ^= state >> np.uint64(27)
    state *= np.uint64(0x94D049BB133111EB)
    state ^= state >> np.uint64(31)
    return state


def event_keys(ids: Sequence[Integers]) -> Integers:
    """One key per event from the unsigned 64-bit parts of its id."""
    key = _mix(ids[0])
    for part in ids[1:]:
        key = _mix(key ^ part)
    return key


def places(keys: Integers, seed: int) -> Floats:
    """Uniform numbers in [0, 1) that depend on the id and the seed alone."""
    return (_mix(keys ^ _mix(np.array([seed], np.uint64))) >> np.uint64(11)) * 2.0**-53
