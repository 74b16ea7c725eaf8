"""Toy simulation and pseudo-data in the shape of CMS's NanoAOD."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from numpy.random import Generator

from evsel.arrays import Floats, Integers
from evsel.toys.detector import Branches, reconstruct, truncate
from evsel.toys.processes import PROCESSES
from evsel.toys.writing import append_to_tree, new_file

BASKET_ENTRIES = 20_000
SIMULATED_VERTICES = 29.0
RECORDED_VERTICES = 30.0
PILEUP_UNCERTAINTY = 0.02
NEGATIVE_FRACTION = {"wjets": 0.15}
"""The share of negative generator weights, as a next-to-leading-order generator gives them."""


def simulate(process: str, n: int, rng: Generator, *, first_event: int = 1) -> Iterator[Branches]:
    """Simulate `n` events of one of `PROCESSES`, a basket at a time."""
    for start in range(0, n, BASKET_ENTRIES):
        size = min(BASKET_ENTRIES, n - start)
        n_vertices = rng.poisson(SIMULATED_VERTICES, size)
        is_negative = rng.random(size) < NEGATIVE_FRACTION.get(process, 0)
        yield {
            **_identifiers(1, first_event + start, size),
            **reconstruct(PROCESSES[process](size, rng), n_vertices, rng),
            "genWeight": np.where(is_negative, -1, 1).astype(np.float32) * np.float32(72.5),
            "puWeight": _pileup_weight(n_vertices, RECORDED_VERTICES),
            "puWeightUp": _pileup_weight(n_vertices, RECORDED_VERTICES * (1 + PILEUP_UNCERTAINTY)),
            "puWeightDown": _pileup_weight(n_vertices, RECORDED_VERTICES * (1 - PILEUP_UNCERTAINTY)),
        }


def record(
    mixture: Mapping[str, float], n: int, rng: Generator, *, run: int, first_event: int = 1
) -> Iterator[Branches]:
    """Draw `n` events of pseudo-data, a basket at a time, from processes in the given proportions."""
    shares = np.array(list(mixture.values())) / sum(mixture.values())
    for start in range(0, n, BASKET_ENTRIES):
        size = min(BASKET_ENTRIES, n - start)
        parts = [
            reconstruct(PROCESSES[process](count, rng), rng.poisson(RECORDED_VERTICES, count), rng)
            for process, count in zip(mixture, rng.multinomial(size, shares), strict=True)
        ]
        order = rng.permutation(size)
        mixed = {name: ak.concatenate([part[name] for part in parts])[order] for name in parts[0]}
        yield {
            **_identifiers(run, first_event + start, size),
            **mixed,
            "Jet": ak.without_field(mixed["Jet"], "genPt"),
        }


def write_nanoaod(
    path: Path,
    baskets: Iterable[Branches],
    *,
    identity: str,
    append: Callable[[Any, str, Branches], None] = append_to_tree,
    **options: Any,
) -> None:
    """Write the tree `Events` and, for simulation, the sums of generator weights in `Runs`.

    `append` decides between TTree and RNTuple. `identity` and `options` are those of `new_file`.
    """
    weights = []
    with new_file(path, identity=identity, **options) as file:
        for basket in baskets:
            append(file, "Events", basket)
            if "genWeight" in basket:
                weights.append(basket["genWeight"])
        if weights:
            append(file, "Runs", _run_sums(np.concatenate(weights)))


def _run_sums(generator_weights: Floats) -> Branches:
    return {
        "run": np.ones(1, np.uint32),
        "genEventCount": np.array([len(generator_weights)], np.int64),
        "genEventSumw": np.array([generator_weights.sum(dtype=np.float64)]),
    }


def _identifiers(run: int, first_event: int, n: int) -> Branches:
    event = np.arange(first_event, first_event + n, dtype=np.uint64)
    return {
        "run": np.full(n, run, np.uint32),
        "luminosityBlock": (event // 1000 + 1).astype(np.uint32),
        "event": event,
    }


def _pileup_weight(n_vertices: Integers, mean: float) -> Floats:
    """The ratio of two Poisson laws: it turns the simulated pile-up into one with the given mean."""
    return truncate(np.exp(n_vertices * np.log(mean / SIMULATED_VERTICES) + SIMULATED_VERTICES - mean), 10)
