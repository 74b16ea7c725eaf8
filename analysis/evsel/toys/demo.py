"""The files of the demonstration analysis: a search for WH -> mu nu b b in toy collisions."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from evsel.parallel import in_processes
from evsel.toys.detector import Branches
from evsel.toys.nanoaod import record, simulate, write_nanoaod

SIGNAL = "WH"
SIGNAL_STRENGTH = 1.0
"""The signal in the pseudo-data, in units of its cross section."""

LUMINOSITY_INV_FB = 5.0
CROSS_SECTIONS_PB = {"WH": 0.25, "wjets": 9.0, "top": 3.0, "diboson": 0.8}
"""Invented, so that a small data set shows the signal."""

N_SIMULATED = {"WH": 40_000, "wjets": 200_000, "top": 80_000, "diboson": 30_000}
N_DUPLICATES = 25
"""How many events both data files hold, as overlapping trigger streams do."""


def write_demo(folder: Path, *, seed: int, cores: int = 1) -> None:
    """Write one file for each process, and two of data. The events depend on the seed alone."""
    streams = np.random.default_rng(seed).spawn(len(N_SIMULATED) + 1)
    tasks = list(zip([*N_SIMULATED, "data"], streams, strict=True))
    in_processes(partial(_write_sample, folder, f"demo {seed}"), tasks, cores=cores)


def expected_events(luminosity_inv_fb: float = LUMINOSITY_INV_FB) -> dict[str, float]:
    """The mean number of events of each process in the pseudo-data."""
    return {
        process: 1000 * luminosity_inv_fb * cross_section * (SIGNAL_STRENGTH if process == SIGNAL else 1)
        for process, cross_section in CROSS_SECTIONS_PB.items()
    }


def _write_sample(folder: Path, identity: str, task: tuple[str, Generator]) -> None:
    sample, rng = task
    files = _data(rng) if sample == "data" else [(sample, simulate(sample, N_SIMULATED[sample], rng))]
    for name, baskets in files:
        write_nanoaod(folder / f"{name}.root", baskets, identity=identity)


def _data(rng: Generator) -> list[tuple[str, Iterable[Branches]]]:
    expected = expected_events()
    first, second = (
        list(record(expected, rng.poisson(sum(expected.values()) / 2), rng, run=run)) for run in (3001, 3002)
    )
    shared = {name: array[:N_DUPLICATES] for name, array in first[0].items()}
    return [("data_A", first), ("data_B", [*second, shared])]
