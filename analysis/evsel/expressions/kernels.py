"""Compiled loops over lists. None depends on the analysis, so each is compiled once per installation.

Positions are cast to unsigned in the hottest loops, or Numba would test each for a count from the end.
"""

from __future__ import annotations

import math

import numpy as np

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.jit import kernel


@kernel
def owners(offsets: Integers) -> Integers:
    """The event of each item."""
    # Marks and a running sum have no branch that depends on the lengths, which a CPU cannot predict.
    marks = np.zeros(offsets[-1] + 1, np.int64)
    for event in range(1, len(offsets) - 1):
        marks[offsets[event]] += 1
    running = 0
    for item in range(len(marks)):
        running += marks[item]
        marks[item] = running
    return marks[:-1]


@kernel
def take_known(values: Array, index: Integers, unknown: Mask, absent: Array) -> Array:
    """The values at some positions, and `absent[0]` where the position is unknown."""
    result, last, filler = np.empty(len(index), values.dtype), np.uint64(len(values) - 1), absent[0]
    for item in range(len(index)):
        value = values[min(np.uint64(index[item]), last)]
        result[item] = filler if unknown[item] else value
    return result


@kernel
def keep_items(offsets: Integers, mask: Mask) -> tuple[Integers, Integers]:
    """The offsets and the old positions of the items that pass."""
    before = np.empty(len(mask) + 1, np.int64)
    kept = np.empty(len(mask) + 1, np.int64)
    count = 0
    for item in range(len(mask)):
        before[item] = count
        kept[count] = item
        count += mask[item]
    before[len(mask)] = count
    result = np.empty(len(offsets), np.int64)
    for event in range(len(offsets)):
        result[event] = before[offsets[event]]
    return result, kept[:count]


@kernel
def keep_events(offsets: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """The offsets and the old positions of the items of some events."""
    result = np.zeros(len(rows) + 1, np.int64)
    for new, row in enumerate(rows):
        result[new + 1] = result[new] + offsets[row + 1] - offsets[row]
    jumps = np.zeros(result[-1] + 1, np.int64)
    shift = 0
    for new, row in enumerate(rows):
        jumps[result[new]] += offsets[row] - result[new] - shift
        shift = offsets[row] - result[new]
    shift = 0
    for item in range(len(jumps)):
        shift += jumps[item]
        jumps[item] = item + shift
    return result, jumps[:-1]


@kernel
def sort_items(offsets: Integers, owner: Integers, key: Floats) -> Integers:
    """The positions that sort each list: stable, rising, unknown last."""
    order = np.arange(len(key))
    for item in range(1, len(key)):
        value = key[item]
        previous = key[order[item - 1]]
        if not ((owner[item] == owner[item - 1]) & (not previous <= value) & (value == value)):
            continue
        place = item
        while place > offsets[owner[item]] and not key[order[place - 1]] <= value:
            order[place] = order[place - 1]
            place -= 1
        order[place] = item
    return order


@kernel
def pair_items(offsets: Integers) -> tuple[Integers, Integers, Integers]:
    """The offsets and both members of every pair within each list: all in order, then all reversed."""
    result = np.zeros(len(offsets), np.int64)
    for event in range(len(offsets) - 1):
        length = offsets[event + 1] - offsets[event]
        result[event + 1] = result[event] + length * (length - 1)
    first, second = np.empty(result[-1], np.int64), np.empty(result[-1], np.int64)
    for event in range(len(offsets) - 1):
        count, half = result[event], (result[event + 1] - result[event]) // 2
        for a in range(offsets[event], offsets[event + 1]):
            for b in range(a + 1, offsets[event + 1]):
                first[count], second[count] = a, b
                first[count + half], second[count + half] = b, a
                count += 1
    return result, first, second


@kernel
def count_items(offsets: Integers, mask: Mask) -> Integers:
    """How many items of each list pass."""
    before = np.empty(len(mask) + 1, np.int64)
    before[0] = count = 0
    for item in range(len(mask)):
        count += mask[item]
        before[item + 1] = count
    result = np.empty(len(offsets) - 1, np.int64)
    for event in range(len(result)):
        result[event] = before[offsets[event + 1]] - before[offsets[event]]
    return result


@kernel
def add_items(owner: Integers, values: Floats, totals: Floats) -> None:
    """Add each list, in its order, to `totals`."""
    for item in range(len(values)):
        totals[np.uint64(owner[item])] += values[item]


@kernel
def least_items(owner: Integers, values: Floats, least: Floats) -> None:
    """Lower `least` to the smallest value of each list, or to NaN if it has one."""
    for item in range(len(values)):
        value, known = values[item], least[owner[item]]
        least[owner[item]] = value if (value < known) | (value != value) else known


@kernel
def nearest_distance(
    owner: Integers, eta: Floats, phi: Floats, offsets: Integers, far_eta: Floats, far_phi: Floats
) -> Floats:
    """For each item, the smallest ΔR to the items of another list in its event."""
    result = np.empty(len(owner))
    for item in range(len(owner)):
        best, event = np.inf, np.uint64(owner[item])
        for other in range(np.uint64(offsets[event]), np.uint64(offsets[event + np.uint64(1)])):
            turn = np.float64(phi[item]) - far_phi[other]
            turn -= 2 * math.pi * np.rint(turn * (0.5 / math.pi))
            squared = (np.float64(eta[item]) - far_eta[other]) ** 2 + turn**2
            best = squared if squared < best else best
        result[item] = best
    return np.sqrt(result)
