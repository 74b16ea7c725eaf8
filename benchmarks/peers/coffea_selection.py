"""Peer (c): the selection as a coffea processor, with virtual arrays and preloaded branches."""

from __future__ import annotations

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import uproot
from coffea import processor
from coffea.nanoevents import BaseSchema

from benchmarks.peers import columnar
from benchmarks.peers.job import Job, Outcome
from benchmarks.peers.reading import CHUNK_ENTRIES, sum_of_weights
from benchmarks.peers.tables import normalise, yields


class Selection(processor.ProcessorABC):
    """Selects each chunk as peer (a) does. `BaseSchema` spares the cost of NanoAOD's cross-references."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def process(self, events):
        """The tables of one chunk."""
        return {"pieces": columnar.select(self.job, events.metadata["dataset"], events)}

    def postprocess(self, accumulator):
        """Nothing is left to do."""
        return accumulator


def main(job: Job) -> None:
    """Run the selection."""
    fileset = {
        name: {"files": sample.files, "treename": "Events", "preload": columnar.branches(job, name)}
        for name, sample in job.samples.items()
    }
    # Forked workers need not import coffea again, and compressing their tables would only cost time.
    pool = ProcessPoolExecutor(job.cores, multiprocessing.get_context("fork"))
    executor = processor.FuturesExecutor(pool=pool, workers=job.cores, compression=None, status=False)
    runner = processor.Runner(executor, schema=BaseSchema, chunksize=CHUNK_ENTRIES)
    outcome = Outcome()
    with pool, outcome.phase("select"):
        pieces = runner(fileset, processor_instance=Selection(job))["pieces"]
        sums = {
            name: sum(map(_sum_of, job.samples[name].files)) for name in job.named("signal", "background")
        }
        outcome.yields = yields(normalise(job, pieces, sums))
    outcome.save(job)


def _sum_of(path: str) -> float:
    with uproot.open(path) as file:
        return sum_of_weights(file)


if __name__ == "__main__":
    main(Job.from_command_line())
