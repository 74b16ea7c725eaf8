"""Which rows are candidates of one event: those that share an id inside a file."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.config.analysis import Analysis
from evsel.events import columns
from evsel.events.catalogue import Catalogue, content_of
from evsel.events.tables import Table
from evsel.stats.candidates import has_repeats, pairs_in_cutflow


class Candidates:
    """Samples that read the same file share its events, whichever rows each takes."""

    def __init__(self, analysis: Analysis, catalogue: Catalogue, table: Callable[[str], Table]) -> None:
        self._analysis, self._catalogue, self._table = analysis, catalogue, table

    @functools.cached_property
    def samples(self) -> set[str]:
        """The samples in whose files an event has several rows, or a row has several samples.

        Blinded rows are among those looked at, so this may spare a search but must decide no number.
        """
        readers: dict[int, list[tuple[str, slice]]] = defaultdict(list)
        for name, sources in self._sources.items():
            sizes = [sum(piece.n_rows for piece in f.pieces) for f in self._catalogue.samples[name].files]
            for source, size, end in zip(sources.tolist(), sizes, accumulate(sizes), strict=True):
                if size and name in self._analysis.counted:
                    readers[source].append((name, slice(end - size, end)))
        return {
            name
            for shared in readers.values()
            if (len(shared) > 1 or self._analysis.ids_of(shared[0][0]))
            and has_repeats(np.concatenate([self._table(n).column(columns.KEY)[rows] for n, rows in shared]))
            for name, _ in shared
        }

    def ids(self, sample: str, rows: Integers) -> Integers:
        """A number that the candidates of one event share, and no other rows of any sample."""
        # Files may number their events alike; keys are hashes, so a small offset tells them apart.
        offsets = self._sources[sample][self._catalogue.samples[sample].file_of(rows)]
        return np.asarray(self._table(sample).column(columns.KEY)[rows] + offsets)

    def pairs_in_cutflow(self, sample: str, folder: Path) -> Floats:
        """What candidates add to the sum of a sample's squared raw weights, at each row of its cutflow.

        Of simulation, only those that are stored next to each other.
        """
        tables, n_cuts = self._catalogue.samples[sample], len(self._analysis.cut_names)
        pairs = -sum(map(np.array, tables.pairs_of_copies), np.zeros(n_cuts + 1))
        for file in tables.files:
            ledger = file.ledger(folder)
            event, weight = ledger.column(columns.KEY), np.ones(ledger.n_rows)
            if ledger.has(columns.FOLLOWS):
                starts = (event != np.roll(event, 1)) | (ledger.column(columns.FOLLOWS) == 0)
                event, weight = np.cumsum(starts), ledger.column(columns.WEIGHT)
            pairs += pairs_in_cutflow(file.scale * weight, event, ledger.column(columns.STAGE) >> 1, n_cuts)
        return np.asarray(pairs)

    @functools.cached_property
    def _sources(self) -> dict[str, Integers]:
        """For each file of each sample, the number of the set of events that it holds."""
        numbers: dict[object, int] = {}
        sources: dict[str, Integers] = {}
        for name, tables in self._catalogue.samples.items():
            sample = self._analysis.samples[name]
            contents = [(content_of(file), sample.role == "data", sample.is_counted) for file in tables.files]
            sources[name] = np.array([numbers.setdefault(each, len(numbers)) for each in contents], np.uint64)
        return sources
