"""The benchmark's ROOT files, made once by the generator of the demonstration analysis."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from benchmarks.peers.job import Sample
from evsel.parallel import in_processes
from evsel.toys.demo import CROSS_SECTIONS_PB, SIGNAL, expected_events
from evsel.toys.detector import Branches, truncate
from evsel.toys.nanoaod import BASKET_ENTRIES, record, simulate, write_nanoaod
from evsel.toys.writing import append_to_tree

TENTHS = {"WH": 1, "wjets": 3, "top": 1, "diboson": 1, "data": 4}
"""How the files and the events are shared among the samples."""

CODECS = {"zlib": uproot.ZLIB(1), "zstd": uproot.ZSTD(5), "lzma": uproot.LZMA(1)}
FLAT_COLUMNS = [f"x{index}" for index in range(100)]
N_BRANCHES = 2000
REPEATED_BASKETS = 10


@dataclass(frozen=True)
class Inputs:
    """A set of generated files."""

    name: str
    n_events: int
    n_files: int = 10
    codec: str = "zlib"
    rntuple: bool = False
    reshape: Callable[[Branches, np.random.Generator], Branches] | None = None
    large_file_events: int = 0
    """If set, the data is one file of so many events, in which a few baskets repeat."""

    def scaled(self, scale: float) -> Inputs:
        """The same with more or fewer events. A set of many files gets fewer files, not smaller ones."""
        return replace(
            self,
            n_events=10 * round(self.n_events * scale / 10),
            n_files=self.n_files if self.n_files == 10 else 10 * max(1, round(self.n_files * scale / 10)),
            large_file_events=round(self.large_file_events * scale),
        )

    @property
    def luminosity_inv_fb(self) -> float:
        """The luminosity at which the simulation predicts the number of data events."""
        return sum(self.file_sizes("data")) / sum(expected_events(1.0).values())

    def file_sizes(self, sample: str) -> list[int]:
        """The number of events in each file of a sample."""
        if sample == "data" and self.large_file_events:
            return [self.large_file_events]
        return [self.n_events // self.n_files] * (TENTHS[sample] * self.n_files // 10)

    def generate(self, work: Path, cores: int) -> dict[str, Sample]:
        """Write the files that are missing, and return the samples."""
        folder = work / "inputs" / f"{self.name}-{self.n_events}"
        paths = {
            sample: [folder / f"{sample}_{index}.root" for index in range(len(self.file_sizes(sample)))]
            for sample in TENTHS
        }
        tasks = [(sample, i, path) for sample in TENTHS for i, path in enumerate(paths[sample])]
        if missing := [task for task in tasks if not task[2].exists()]:
            print(f"generating {len(missing)} files in {folder}", file=sys.stderr)
            in_processes(partial(_write, self), missing, cores=cores)
        roles = {SIGNAL: "signal", "data": "data"}
        return {
            name: Sample(roles.get(name, "background"), list(map(str, files)), CROSS_SECTIONS_PB.get(name))
            for name, files in paths.items()
        }


def with_many_branches(events: Branches, rng: np.random.Generator) -> Branches:
    """Add branches that the analysis does not read: mostly trigger flags, as in NanoAOD."""
    n = len(events["event"])
    flags, numbers = rng.random(n) < 0.02, truncate(rng.exponential(size=n), 6)
    return events | {f"Unused{i}": flags if i % 20 else numbers for i in range(N_BRANCHES)}


def flattened(events: Branches, rng: np.random.Generator) -> Branches:
    """Replace the collections by `FLAT_COLUMNS`: the leading objects' fields, then noisy sums of those."""
    leading = [("Jet", index, ("pt", "eta", "btag", "mass")) for index in range(4)] + [
        ("Muon", 0, ("pt", "eta"))
    ]
    columns = [
        ak.fill_none(ak.pad_none(events[name][field], index + 1)[:, index], 0).to_numpy()
        for name, index, fields in leading
        for field in fields
    ]
    n_measured = len(columns)
    for index in range(n_measured, len(FLAT_COLUMNS)):
        columns.append(rng.normal(columns[index % n_measured] + columns[index // 7], 5))
    scalars = {name: array for name, array in events.items() if name not in ("Jet", "Muon")}
    return scalars | {name: c.astype(np.float32) for name, c in zip(FLAT_COLUMNS, columns, strict=True)}


def _write(inputs: Inputs, task: tuple[str, int, Path]) -> None:
    sample, index, path = task
    n = inputs.file_sizes(sample)[index]
    rng = np.random.default_rng([list(TENTHS).index(sample), index])
    if sample != "data":
        baskets = simulate(sample, n, rng, first_event=1 + index * n)
    elif inputs.large_file_events:
        baskets = _repeated(n, rng)
    else:
        baskets = record(expected_events(), n, rng, run=1 + index)
    write_nanoaod(
        path,
        (inputs.reshape(basket, rng) for basket in baskets) if inputs.reshape else baskets,
        identity=path.parent.name,
        append=append_to_rntuple if inputs.rntuple else append_to_tree,
        compression=CODECS[inputs.codec],
    )


def _repeated(n: int, rng: np.random.Generator) -> Iterator[Branches]:
    stock = list(record(expected_events(), REPEATED_BASKETS * BASKET_ENTRIES, rng, run=1))
    for index, start in enumerate(range(0, n, BASKET_ENTRIES)):
        basket = {name: array[: n - start] for name, array in stock[index % len(stock)].items()}
        yield basket | {"event": 1 + np.arange(start, start + len(basket["event"]), dtype=np.uint64)}


def append_to_rntuple(file: Any, name: str, branches: Mapping[str, Any]) -> None:
    """Add one cluster to an RNTuple whose fields are named as the branches of a TTree would be."""
    fields: dict[str, Any] = {}
    for branch, array in branches.items():
        fields |= {f"{branch}_{field}": array[field] for field in ak.fields(array)} or {branch: array}
    if name in file:
        file[name].extend(fields)
    else:
        file.mkrntuple(name, fields)
