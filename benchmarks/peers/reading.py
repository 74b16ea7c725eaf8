"""Read and select with uproot in a pool of processes.

It keeps to uproot's public interface, where zlib is the standard library's: the documented switch
`uproot.ZLIB.library` changes only writing.
"""

from __future__ import annotations

import multiprocessing
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import awkward as ak
import uproot

from benchmarks.peers import columnar
from benchmarks.peers.job import Job
from benchmarks.peers.tables import Table, Tables, normalise

CHUNK_ENTRIES = 200_000
TASKS_PER_CORE = 4


@dataclass(frozen=True)
class Task:
    """Several small files, or one part of a large one."""

    sample: str
    files: list[str]
    part: int = 0
    n_parts: int = 1


def read(job: Job) -> Tables:
    """Select the events of all samples."""
    tasks = _plan(job)
    with multiprocessing.get_context("fork").Pool(job.cores) as pool:
        done = pool.map(partial(_run, job), tasks, chunksize=1)
    sums = Counter()
    for task, (_, sum_of_weights) in zip(tasks, done, strict=True):
        sums[task.sample] += sum_of_weights
    return normalise(job, (piece for pieces, _ in done for piece in pieces), sums)


def sum_of_weights(file: uproot.ReadOnlyDirectory) -> float:
    """The sum of generator weights of a simulated file."""
    return float(ak.sum(file["Runs"]["genEventSumw"].array()))


def _plan(job: Job) -> list[Task]:
    """Cut the work into even tasks by the sizes of the files, so that none is opened for planning."""
    sizes = {name: sum(Path(f).stat().st_size for f in sample.files) for name, sample in job.samples.items()}
    tasks = []
    for name, sample in job.samples.items():
        wanted = max(1, round(job.cores * TASKS_PER_CORE * sizes[name] / sum(sizes.values())))
        if wanted <= len(sample.files):
            n_batches = min(len(sample.files), 2 * wanted)
            tasks += [Task(name, sample.files[i::n_batches]) for i in range(n_batches)]
        else:
            n_parts = -(-wanted // len(sample.files))
            tasks += [Task(name, [file], part, n_parts) for file in sample.files for part in range(n_parts)]
    return tasks


def _run(job: Job, task: Task) -> tuple[list[tuple[str, str, Table]], float]:
    names = columnar.branches(job, task.sample)
    pieces, waiting, total = [], [], 0.0

    def flush() -> None:
        pieces.extend(
            columnar.select(job, task.sample, ak.concatenate(waiting) if waiting[1:] else waiting[0])
        )
        waiting.clear()

    for path in task.files:
        with uproot.open(path, handler=uproot.MemmapSource, array_cache=None) as file:
            if task.part == 0 and job.samples[task.sample].role != "data":
                total += sum_of_weights(file)
            tree = file["Events"]
            first, last = (tree.num_entries * part // task.n_parts for part in (task.part, task.part + 1))
            for start in range(first, last, CHUNK_ENTRIES):
                stop = min(start + CHUNK_ENTRIES, last)
                waiting.append(tree.arrays(filter_name=names, entry_start=start, entry_stop=stop))
                # Small files are selected together, since each call to awkward has a fixed cost.
                if sum(map(len, waiting)) >= CHUNK_ENTRIES // 2:
                    flush()
    if waiting:
        flush()
    return pieces, total
