"""The event tables of a whole analysis, in a fixed order and with copies of data events marked."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from evsel.arrays import Floats, Integers, Mask
from evsel.config.analysis import Analysis
from evsel.errors import Problem, SettingsError
from evsel.events import columns
from evsel.events.tables import Piece, Sidecar, Table, cutflow_counts
from evsel.stats.candidates import pairs_in_cutflow


@dataclass(frozen=True)
class SampleTables:
    """The tables of one sample, in the order of the files' identities."""

    files: list[Sidecar]
    copies: list[int]
    """The rows that repeat an event of an earlier file, or an entry that an earlier sample has."""
    copies_by_stage: dict[int, int]
    """All copies, preselected or not, by their code in `columns.STAGE`."""
    pairs_of_copies: list[list[float]] = field(default_factory=list)
    """For each file with copies, by how much their removal lowers its `pairs_in_cutflow`."""

    @property
    def pieces(self) -> list[Piece]:
        """The pieces that have rows."""
        return [piece for file in self.files for piece in file.pieces if piece.n_rows]

    def counts(self) -> tuple[list[int], list[int]]:
        """At each row of the cutflow, the events left and those that failed as unknown, without copies."""
        left, unknown = cutflow_counts(self.copies_by_stage, len(self.files[0].n_events) - 1)
        return (
            (np.sum([file.n_events for file in self.files], axis=0) - left).tolist(),
            (np.sum([file.n_unknown for file in self.files], axis=0) - unknown).tolist(),
        )

    def sums(self, row: int) -> tuple[float, float]:
        """The sums of the unnormalised weights and of their squares at a row of the cutflow."""
        return math.fsum(file.sum_w[row] for file in self.files), math.fsum(
            file.sum_w2[row] for file in self.files
        )

    def sums_of_data(self, row: int) -> tuple[float, float]:
        """As `sums`, for events that have no weight but their file's scale, and without copies."""
        n_events = self.counts()[0][row]
        if not n_events:
            return 0.0, 0.0
        scales, shares = np.array([(file.scale, file.n_events[row]) for file in self.files]).T
        mean, mean_square = np.average([scales, scales**2], axis=1, weights=shares)
        return n_events * float(mean), n_events * float(mean_square)

    def scales(self, rows: Integers) -> Floats | float:
        """How many events of its file each of these rows stands for: 1, except in a trial."""
        if all(file.scale == 1 for file in self.files):
            return 1.0
        return np.array([file.scale for file in self.files])[self.file_of(rows)]

    def file_of(self, rows: Integers) -> Integers:
        """The place in `files` of the file that each of these rows came from."""
        ends = np.cumsum([sum(piece.n_rows for piece in file.pieces) for file in self.files])
        return np.searchsorted(ends, rows, "right")


@dataclass(frozen=True)
class Catalogue:
    """The tables of every sample that has files."""

    samples: dict[str, SampleTables]


def build_catalogue(analysis: Analysis, sidecars: dict[str, list[Sidecar]], folder: Path) -> Catalogue:
    """Order each sample's files, refuse repeated ones, and find the data events that files share."""
    ordered = {name: sorted(map(_scaled, files), key=_order) for name, files in sidecars.items()}
    _refuse_repeated_files(analysis, ordered)
    samples = {name: SampleTables(files, [], {}) for name, files in ordered.items()}
    data = [(name, file) for name in analysis.named("data") for file in ordered[name]]
    data = [(name, file) for name, file in data if any(piece.has_ledger for piece in file.pieces)]
    if len(data) > 1:
        _mark_copies(analysis, samples, data, folder)
    return Catalogue(samples)


def content_of(file: Sidecar) -> tuple[str, str, int]:
    """What is the same wherever samples read the same entries."""
    return file.identity, file.tree, file.n_entries


def _scaled(file: Sidecar) -> Sidecar:
    """The sums of a trial, as estimates for the whole file."""
    return replace(
        file,
        sum_w=[total * file.scale for total in file.sum_w],
        sum_w2=[total * file.scale**2 for total in file.sum_w2],
        generated=file.generated * file.scale,
    )


def _order(file: Sidecar) -> tuple[str, int, list[int], list[float]]:
    return file.identity, file.n_entries, file.n_events, file.sum_w


def _refuse_repeated_files(analysis: Analysis, ordered: dict[str, list[Sidecar]]) -> None:
    problems = []
    seen: dict[object, Sidecar] = {}
    for name, files in ordered.items():
        sample = analysis.samples[name]
        has_id = bool(analysis.ids_of(name))
        group = (sample.where,) if sample.role == "data" and not has_id else name
        for file in files:
            first = seen.setdefault(repr((group, file.tree, _order(file))), file)
            # With an id, the events of a repeated data file count once anyway.
            if first is not file and file.n_entries and not (sample.role == "data" and has_id):
                message = (
                    f"{file.path} is the same file as {first.path}, so its "
                    "events would count twice; list it once"
                )
                problems.append(Problem(("samples", name, "files"), message))
    if problems:
        raise SettingsError(problems)


def _mark_copies(
    analysis: Analysis, samples: dict[str, SampleTables], data: list[tuple[str, Sidecar]], folder: Path
) -> None:
    ledgers = [file.ledger(folder) for _, file in data]
    keys = np.concatenate([ledger.column(columns.KEY) for ledger in ledgers])
    keys.sort()
    repeated = np.unique(keys[1:][keys[1:] == keys[:-1]])
    if not len(repeated):
        return
    lengths = {len(analysis.ids_of(name)) for name, _ in data}
    if len(lengths) > 1:
        raise SettingsError.at(
            ("event_id",), "all data samples need ids of the same parts, to find shared events"
        )
    suspects = [np.flatnonzero(_is_among(ledger.column(columns.KEY), repeated)) for ledger in ledgers]

    def column(name: str) -> Integers:
        return np.concatenate([each.column(name)[rows] for each, rows in zip(ledgers, suspects, strict=True)])

    ids = [
        np.concatenate(
            [each.column(part)[rows].view(np.uint64) for each, rows in zip(ledgers, suspects, strict=True)]
        )
        for part in map(columns.identifier, range(lengths.pop()))
    ]
    owner = np.repeat(np.arange(len(data)), [len(rows) for rows in suspects])
    numbers = {content_of(file): number for number, (_, file) in enumerate(data)}
    source = np.array([numbers[content_of(file)] for _, file in data])[owner]
    kept, stages = _first_row(ids, owner), column(columns.STAGE)
    # Other entries of the file that is kept are candidates, whichever sample takes them.
    is_copy = (source != source[kept]) | (owner != owner[_first_row([source, column(columns.ENTRY)], owner)])
    _refuse_lost(analysis, [name for name, _ in data], owner, kept, is_copy, stages)
    for number, (name, file) in enumerate(data):
        own = np.flatnonzero(owner == number)
        rows, sample = suspects[number][is_copy[own]], samples[name]
        sample.copies_by_stage.update(
            Counter(sample.copies_by_stage) + Counter(stages[own[is_copy[own]]].tolist())
        )
        if len(rows):
            before, after = (
                pairs_in_cutflow(file.scale * counts, kept[own], stages[own] >> 1, len(analysis.cut_names))
                for counts in (np.ones(len(own)), 1.0 - is_copy[own])
            )
            sample.pairs_of_copies.append((before - after).tolist())
        earlier = sum(
            piece.n_rows for other in sample.files[: sample.files.index(file)] for piece in other.pieces
        )
        entries = Table([piece.path(folder) for piece in file.pieces]).column(columns.ENTRY)
        copies = np.isin(entries, ledgers[number].column(columns.ENTRY)[rows])
        sample.copies.extend((earlier + np.flatnonzero(copies)).tolist())


def _refuse_lost(
    analysis: Analysis, names: list[str], owner: Integers, kept: Integers, is_copy: Mask, stage: Integers
) -> None:
    """With a trigger of each sample's own, the copy that is kept can fail where a removed one passes."""
    passes = stage >= 2 * len(analysis.cut_names)
    lost = passes & is_copy & ~np.isin(kept, kept[passes & ~is_copy])
    for first, later in np.unique([owner[kept][lost], owner[lost]], axis=1).T:
        if analysis.samples[names[first]].define != analysis.samples[names[later]].define:
            raise SettingsError.at(
                ("samples", names[later]),
                f"has preselected events whose copies in {names[first]!r} fail, and only those are kept, so "
                "the events would be lost; move each sample's own cut, such as its trigger, to its 'where'",
            )


def _is_among(keys: Integers, wanted: Integers) -> Integers:
    """Perhaps true for a few other keys too: the exact ids decide afterwards."""
    size = 1 << (16 * len(wanted)).bit_length()
    present = np.zeros(size, np.uint8)
    present[wanted & np.uint64(size - 1)] = 1
    return present[(keys & np.uint64(size - 1)).view(np.int64)]


def _first_row(ids: list[Integers], owner: Integers) -> Integers:
    """For each row, the row of the earliest owner that has the same id."""
    order = np.lexsort([owner, *ids])
    starts = np.ones(len(order), bool)
    starts[1:] = np.any([part[order][1:] != part[order][:-1] for part in ids], axis=0)
    first = np.empty_like(owner)
    first[order] = order[starts][np.cumsum(starts) - 1]
    return first
