"""How the files that are not read yet are shared out among the jobs of a batch system."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from evsel.events.reading.checking import File
from evsel.events.reading.schedule import Share, schedule
from evsel.events.sources import is_divisible
from evsel.storage import digest

_MOST_FILES = 200
"""Opening a file can take a second, whatever its size."""


@dataclass(frozen=True)
class Batch:
    """The work of one job: whole files of one sample, or one share of a large file."""

    shares: list[Share]
    keys: list[str]
    """The key of each file's tables when the batch was made."""

    @property
    def name(self) -> str:
        """A digest of all that the outcome depends on."""
        return digest(self)

    def tasks(self, cores: int) -> list[list[Share]]:
        """The work of the job's cores."""
        file, number, n_shares = self.shares[0]
        if n_shares == 1:
            return schedule([share.file for share in self.shares], cores)
        return [[Share(file, number + core * n_shares, cores * n_shares)] for core in range(cores)]


def batch_path(folder: Path, name: str) -> Path:
    """Where a batch is saved."""
    return folder / f"batch-{name}.json"


def outcome_path(folder: Path, name: str) -> Path:
    """Where its job leaves what it read of a shared file."""
    return folder / f"read-{name}.json"


def make_batches(sizes: Mapping[File, int], keys: Mapping[File, str], most_bytes: float) -> list[Batch]:
    """Fill jobs up to `most_bytes`.

    The shares of a file depend on no other file, so those that an interrupted run finished are kept.

    >>> sizes = {File("a", name): size for name, size in [("1", 4), ("big", 25), ("2", 5), ("3", 2)]}
    >>> for batch in make_batches(sizes, dict.fromkeys(sizes, "key"), 10):
    ...     print([(file.path, number, n_shares) for file, number, n_shares in batch.shares])
    [('big', 0, 3)]
    [('big', 1, 3)]
    [('big', 2, 3)]
    [('1', 0, 1), ('2', 0, 1)]
    [('3', 0, 1)]
    """
    shared: list[list[Share]] = []
    whole: list[list[Share]] = []
    filled = 0
    for file, size in sizes.items():
        if size > most_bytes and is_divisible(file.path):
            n_shares = math.ceil(size / most_bytes)
            shared += [[Share(file, number, n_shares)] for number in range(n_shares)]
            continue
        has_room = whole and filled + size <= most_bytes and len(whole[-1]) < _MOST_FILES
        if not (has_room and whole[-1][0].file.sample == file.sample):
            whole.append([])
            filled = 0
        whole[-1].append(Share(file))
        filled += size
    return [Batch(shares, [keys[share.file] for share in shares]) for shares in shared + whole]
