"""The working directory, as a run takes it over."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evsel.locking import only_run
from evsel.steps.plan import CACHE
from evsel.storage import plain_when_full, remove_scratch


@contextmanager
def own_folder() -> Iterator[bool]:
    """Wait for any other run, and clear what a killed one left. Gives whether the folder is locked."""
    with plain_when_full(), only_run(CACHE) as is_locked:
        if is_locked:
            for folder in (*CACHE.glob("*/"), *Path("results").glob("*/")):
                remove_scratch(folder)
        yield is_locked
