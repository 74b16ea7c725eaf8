"""Let more threads than cores make progress together, without using more than the cores."""

from __future__ import annotations

import threading


class Turns:
    """A semaphore that admits threads in the order of their arrival.

    Five folds on two cores would leave one core idle while the last fold trains. Folds that take
    turns at short pieces of work end together instead. `threading.Semaphore` will not do, since a
    thread that leaves it gets back in ahead of those that wait.
    """

    def __init__(self, cores: int = 1) -> None:
        self.cores = cores
        self._arrived = 0
        self._left = 0
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        with self._changed:
            ticket = self._arrived
            self._arrived += 1
            self._changed.wait_for(lambda: ticket < self._left + self.cores)

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._left += 1
            self._changed.notify_all()
