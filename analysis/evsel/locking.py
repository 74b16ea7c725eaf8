"""One run at a time in a folder, by locks that the system frees however their holder ends."""

from __future__ import annotations

import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_RUN, _STEPS = "run.lock", "steps.lock"
_HOLDER_VARIABLE = "EVSEL_LOCKED"


@contextmanager
def only_run(cache: Path) -> Iterator[bool]:
    """Wait until no other run uses `cache`, and keep later ones waiting.

    Gives whether the lock was taken. It is not where the file system has no locks, nor in a job of the
    run that holds it.
    """
    if os.environ.get(_HOLDER_VARIABLE) == str(cache.resolve()):
        yield False
        return
    with _opened(cache / _RUN) as run:
        is_held = _acquire(run, "Another run is using this folder; waiting for it to end.")
        with _opened(cache / _STEPS) as steps:
            _acquire(steps, "A step of an interrupted run is still working in this folder; waiting for it.")
        try:
            yield is_held
        finally:
            if is_held:
                fcntl.flock(run, fcntl.LOCK_UN)  # Closing would leave it to any process forked since.


def admit_children(cache: Path) -> None:
    """Let the holder's jobs run an analysis in its folder, rather than wait for it for ever."""
    os.environ[_HOLDER_VARIABLE] = str(cache.resolve())


@contextmanager
def as_step(cache: Path) -> Iterator[None]:
    """Keep the next run waiting, should the one that started this step be killed."""
    with _opened(cache / _STEPS) as steps:
        with suppress(OSError):
            fcntl.flock(steps, fcntl.LOCK_SH)
        yield


def release_snakemake() -> None:
    """Remove Snakemake's own lock, which outlives a killed run. Only for the holder of `only_run`."""
    shutil.rmtree(".snakemake/locks", ignore_errors=True)


def _opened(path: Path) -> IO[bytes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("a+b")  # NFS wants a readable file for a shared lock, and a writable one for the other.


def _acquire(file: IO[bytes], reason: str) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(reason, file=sys.stderr, flush=True)
        fcntl.flock(file, fcntl.LOCK_EX)
    except OSError:
        return False
    return True
