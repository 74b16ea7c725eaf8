"""The floor under any selection: read the needed baskets and inflate them with libdeflate, and no more."""

from __future__ import annotations

import multiprocessing
import os
import struct
from pathlib import Path

import deflate
import uproot

from benchmarks.peers import columnar
from benchmarks.peers.job import Job, Outcome

KEY = struct.Struct(">ihiIh")
"""The start of a basket's key: stored bytes, version, inflated bytes, date, and the key's own length."""

BLOCK_HEADER_BYTES = 9

Baskets = tuple[str, list[tuple[int, int]]]
"""A file, and the position and the size of each basket of one of its branches."""


def main(job: Job) -> None:
    """Time the decompression. Finding the baskets is not counted."""
    tasks = [
        baskets
        for name, sample in job.samples.items()
        for path in sample.files
        for baskets in _locate(path, columnar.branches(job, name))
    ]
    outcome = Outcome()
    with multiprocessing.get_context("fork").Pool(job.cores) as pool, outcome.phase("select"):
        pool.map(_inflate, tasks, chunksize=1)
    outcome.save(job)


def _locate(path: str, names: list[str]) -> list[Baskets]:
    def places(branch: uproot.TBranch) -> list[tuple[int, int]]:
        seeks, sizes = (
            branch.member(m)[: branch.num_baskets].tolist() for m in ("fBasketSeek", "fBasketBytes")
        )
        return list(zip(seeks, sizes, strict=True))

    with uproot.open(path) as file:
        return [(path, places(file["Events"][name])) for name in names]


def _inflate(task: Baskets) -> None:
    path, places = task
    with Path(path).open("rb") as file:
        for position, size in places:
            basket = memoryview(os.pread(file.fileno(), size, position))
            _, _, inflated, _, key_bytes = KEY.unpack_from(basket)
            # A basket that would not shrink is stored as it is. Ours are below 16 MB, so each is one block.
            if size - key_bytes != inflated:
                deflate.zlib_decompress(basket[key_bytes + BLOCK_HEADER_BYTES :], inflated)


if __name__ == "__main__":
    main(Job.from_command_line())
