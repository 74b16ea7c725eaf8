"""How files are shared out among cores, and cut into ranges of entries."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from evsel.events.reading.checking import File
from evsel.events.sources import is_divisible
from evsel.events.watched import file_state

_SMALLEST_SHARE_BYTES = 16_000_000
_BATCH_BYTES = 8_000_000
_BATCH_FILES = 50


class Share(NamedTuple):
    """Every `n_shares`-th piece of a file, from piece `number` on."""

    file: File
    number: int = 0
    n_shares: int = 1


def schedule(files: Sequence[File], cores: int) -> list[list[Share]]:
    """Tasks for the cores, so that all finish together.

    Opening a file is costly, so one is shared only if it is large beside the work that is left. Small
    files of a sample go together. Each sample's first task comes early, so that its mistakes show soon.
    """
    sizes = {file: file_state(file.path)[1] for file in files}
    batches: dict[str, list[list[File]]] = {}
    for file in sorted(files, key=sizes.__getitem__, reverse=True):
        own = batches.setdefault(file.sample, [[]])
        is_full = (
            len(own[-1]) >= _BATCH_FILES or sum(map(sizes.__getitem__, own[-1])) + sizes[file] > _BATCH_BYTES
        )
        if own[-1] and is_full:
            own.append([])
        own[-1].append(file)
    ranked = [
        (number > 0, -sizes[batch[0]], batch) for own in batches.values() for number, batch in enumerate(own)
    ]
    tasks, left = [], sum(sizes.values())
    for *_, batch in sorted(ranked):
        size = sum(sizes[file] for file in batch)
        share = max(_SMALLEST_SHARE_BYTES, left / (2 * cores))
        n_shares = max(1, math.ceil(size / share)) if cores > 1 and is_divisible(batch[0].path) else 1
        tasks += [[Share(file, number, n_shares) for file in batch] for number in range(n_shares)]
        left -= size
    return tasks


def spans(whole: tuple[int, int], boundaries: list[int], length: int) -> list[tuple[int, int]]:
    """Cut a range of entries into near-equal spans, at the file's own rising boundaries where one is near.

    >>> spans((0, 100), [0, 45, 90], 50)
    [(0, 45), (45, 100)]
    """
    start, stop = whole
    count = math.ceil((stop - start) / length)
    edges = {start, stop}
    for number in range(1, count):
        wanted = start + (stop - start) * number // count
        place = bisect_left(boundaries, wanted)
        near = min(
            boundaries[max(place - 1, 0) : place + 1], key=lambda edge: abs(edge - wanted), default=wanted
        )
        edges.add(near if start <= near <= stop and abs(near - wanted) <= 2 * length else wanted)
    return list(pairwise(sorted(edges)))
