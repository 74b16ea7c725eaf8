"""Spread independent tasks over cores, and show their progress."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from evsel.errors import EvselError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def in_processes(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], *, cores: int, title: str | None = None
) -> list[Outcome]:
    """Map in order over forked workers, which inherit all that the caller has imported and cached."""
    if min(cores, len(tasks)) <= 1:
        return _collect(map(work, tasks), len(tasks), title)
    # The work reaches the workers by the fork, not by pickling, so it may hold open files and caches.
    return _drain(forked_pool(min(cores, len(tasks)), work, tasks), _run_adopted, range(len(tasks)), title)


def forked_pool(n_workers: int, *inherited: Any) -> Executor:
    """Workers that are forked at the first task, and that end if this process is killed."""
    return ProcessPoolExecutor(n_workers, multiprocessing.get_context("fork"), _adopt, inherited)


@contextmanager
def beside(work: Callable[[], object], *, cores: int) -> Iterator[None]:
    """Write some files in a forked process while the block runs.

    With one core, or if that process fails, the work is done here after the block.
    """

    def quietly() -> None:
        with suppress(Exception):
            work()
            os._exit(0)
        os._exit(1)

    worker = multiprocessing.get_context("fork").Process(target=quietly)
    if cores > 1:
        worker.start()
    try:
        yield
    finally:
        if cores > 1:
            worker.join()
    if worker.exitcode != 0:
        work()


_adopted: list[Any] = []


def _adopt(*work_and_tasks: Any) -> None:
    _adopted[:] = work_and_tasks
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker whose parent was killed would wait for tasks for ever, and hold the folder's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_adopted(number: int) -> Any:
    work, tasks = _adopted
    return work(tasks[number])


def in_threads(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], *, cores: int, title: str | None = None
) -> list[Outcome]:
    """Map in order over threads, for work that releases the GIL."""
    if min(cores, len(tasks)) <= 1:
        return _collect(map(work, tasks), len(tasks), title)
    return _drain(ThreadPoolExecutor(cores), work, tasks, title)


def _drain(
    pool: Executor, work: Callable[[Task], Outcome], tasks: Sequence[Task], title: str | None
) -> list[Outcome]:
    try:
        return _collect(pool.map(work, tasks), len(tasks), title)
    except BrokenExecutor as error:
        raise EvselError(
            "a worker process died, most likely for lack of memory; give the run more memory or fewer "
            "cores, or lower 'chunk_size'"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _collect(outcomes: Iterable[Outcome], total: int, title: str | None) -> list[Outcome]:
    if title is None or not sys.stderr.isatty():
        return list(outcomes)
    from rich.console import Console
    from rich.progress import track

    return list(track(outcomes, title, total=total, console=Console(stderr=True), transient=True))
