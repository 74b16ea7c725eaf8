"""Which rows are candidates of one event: those that share an id inside a file."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from evsel.arrays import Integers
from evsel.config.analysis import Analysis
from evsel.events import columns
from evsel.events.catalogue import Catalogue
from evsel.events.tables import Table
from evsel.stats.candidates import has_repeats


class Candidates:
    """Samples that part a file by `where` share its events. Those that take the same rows do not."""

    def __init__(self, analysis: Analysis, catalogue: Catalogue, table: Callable[[str], Table]) -> None:
        self._analysis, self._catalogue, self._table = analysis, catalogue, table

    @functools.cached_property
    def samples(self) -> set[str]:
        """The counted samples that hold any. Blinded rows are among those looked at."""
        pieces: dict[int, list[tuple[str, Integers]]] = defaultdict(list)
        for name, sources in self._sources.items():
            if name in self._analysis.counted and self._analysis.ids_of(name):
                files = self._catalogue.samples[name].files
                ends = np.cumsum([sum(piece.n_rows for piece in file.pieces) for file in files])
                keys = np.split(self._table(name).column(columns.KEY), ends[:-1])
                for source, own in zip(sources.tolist(), keys, strict=True):
                    pieces[source] += [(name, own)] * bool(len(own))
        return {
            name
            for shared in pieces.values()
            if shared and has_repeats(np.concatenate([keys for _, keys in shared]))
            for name, _ in shared
        }

    def ids(self, sample: str, rows: Integers) -> Integers:
        """A number that the candidates of one event share, and no other rows of any sample."""
        # Files may number their events alike; keys are hashes, so a small offset tells them apart.
        offsets = self._sources[sample][self._catalogue.samples[sample].file_of(rows)]
        return np.asarray(self._table(sample).column(columns.KEY)[rows] + offsets)

    @functools.cached_property
    def _sources(self) -> dict[str, Integers]:
        """For each file of each sample, the number of the set of events that it holds."""
        numbers: dict[object, int] = {}
        uses: Counter[object] = Counter()
        sources: dict[str, Integers] = {}
        for name, tables in self._catalogue.samples.items():
            sample, own = self._analysis.samples[name], []
            for file in tables.files:
                content = file.identity, file.tree, sample.role == "data", sample.era, sample.is_counted
                uses[content, sample.where] += 1
                own.append(numbers.setdefault((content, uses[content, sample.where]), len(numbers)))
            sources[name] = np.array(own, np.uint64)
        return sources
