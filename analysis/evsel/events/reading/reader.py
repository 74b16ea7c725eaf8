"""Input files to cached event tables, on all cores."""

from __future__ import annotations

import mmap
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from evsel.config.loader import Settings
from evsel.errors import EvselError, Problem, SettingsError
from evsel.events import columns
from evsel.events.reading.bookkeeping import Bookkeeping
from evsel.events.reading.checking import Checker, File, Opened
from evsel.events.reading.schedule import Share, schedule, spans
from evsel.events.reading.segments import Segment
from evsel.events.reading.selection import Rows, Selected, Tally, select
from evsel.events.tables import Piece, Sidecar, cutflow_counts, write_table
from evsel.parallel import in_processes
from evsel.storage import digest, load, save

_PIECE_ENTRIES = 400_000


@dataclass
class Outcome:
    """What one share of a file gave. Without an identity, it was not read."""

    file: File
    problems: list[Problem] = field(default_factory=list)
    identity: str | None = None
    tree: str = ""
    n_entries: int = 0
    scale: float = 1.0
    bookkeeping: Bookkeeping = field(default_factory=Bookkeeping)
    pieces: dict[int, Piece] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)

    def segment(self, opened: Opened, span: tuple[int, int]) -> Segment:
        return Segment(opened.source, int(digest(self.identity, self.tree)[:16], 16), *span)


class Reader:
    """Reads the files of an analysis."""

    def __init__(self, settings: Settings, folder: Path, only: Collection[File] | None = None) -> None:
        self.analysis, self.folder, self.checker = settings.analysis, folder, Checker(settings)
        self.keys: dict[File, str] = {}
        for sample, paths in settings.files.items():
            recipe = self.checker.recipes[sample]
            key = recipe.key()
            paths = [path for path in paths if only is None or File(sample, path) in only]
            recipe.look_up(paths)
            self.keys |= {File(sample, path): digest(key, recipe.state_of(path)) for path in paths}
        self._has_failed = mmap.mmap(-1, 1)
        """Shared with the workers. After a mistake they only check, so that all show at once, and soon."""

    def read(self, *, cores: int) -> dict[str, list[Sidecar]]:
        """Make the tables that are not cached yet, and give each sample's sidecars."""
        found = self.keep(self.run(schedule(self.missing(), cores), cores=cores))
        sidecars = defaultdict(list)
        for file in self.keys:
            sidecars[file.sample].append(found.get(file) or load(Sidecar, self._sidecar(file)))
        return sidecars

    def missing(self) -> list[File]:
        """The files whose tables are not cached."""
        return [file for file in self.keys if not self._sidecar(file).exists()]

    def run(self, tasks: list[list[Share]], *, cores: int) -> list[Outcome]:
        """Write the tables of some shares."""
        self._has_failed[0] = 0
        found = in_processes(self._run, tasks, cores=cores, title="Selecting events")
        return [done for outcomes in found for done in outcomes]

    def keep(self, outcomes: list[Outcome]) -> dict[File, Sidecar]:
        """Write the sidecars of files, given all their shares. One that is whole is kept if another fails."""
        shares: dict[File, list[Outcome]] = defaultdict(list)
        for done in outcomes:
            shares[done.file].append(done)
        found = {
            file: self._finish(each)
            for file, each in shares.items()
            if all(done.identity and not done.problems for done in each)
        }
        self.refuse_faults(outcomes)
        return found

    def refuse_faults(self, outcomes: list[Outcome]) -> None:
        """Raise what went wrong, in the order of the files."""
        order = {file: number for number, file in enumerate(self.keys)}
        faulty = sorted((done for done in outcomes if done.problems), key=lambda done: order[done.file])
        if problems := self.checker.located((done.file, done.problems) for done in faulty):
            raise SettingsError(problems)

    def _sidecar(self, file: File) -> Path:
        return self.folder / f"{self.keys[file]}.json"

    def _run(self, task: list[Share]) -> list[Outcome]:
        outcomes, small = [Outcome(share.file) for share in task], []
        for share, done in zip(task, outcomes, strict=True):
            opened = self.checker.open(share.file, done.problems)
            if opened and not self._has_failed[0]:
                source = opened.source
                done.identity, done.tree, done.n_entries = source.identity, source.tree_name, source.n_entries
                done.bookkeeping, done.scale = opened.bookkeeping, source.scale
                if len(task) > 1 and 0 < source.n_entries <= self.analysis.chunk_size // 4:
                    small.append((done, opened))
                else:
                    self._read_alone(share, done, opened)
            if sum(each.n_entries for each, _ in small) >= self.analysis.chunk_size or (
                small and done is outcomes[-1]
            ):
                self._read_together(small)
                small = []
            if any(each.problems for each in outcomes):
                self._has_failed[0] = 1
        return outcomes

    def _read_alone(self, share: Share, done: Outcome, opened: Opened) -> None:
        source, program, _ = opened
        if program is None:
            return
        with self.checker.collecting(done.file, done.problems):
            edges = source.boundaries(program.branches)
            for piece in spans((0, source.n_entries), edges, _PIECE_ENTRIES)[share.number :: share.n_shares]:
                segments = [
                    done.segment(opened, span) for span in spans(piece, edges, self.analysis.chunk_size)
                ]
                self._write(done, piece, (select(program, [segment])[0] for segment in segments))

    def _read_together(self, files: list[tuple[Outcome, Opened]]) -> None:
        """Evaluate small files as one chunk, since each operation has a fixed cost."""
        program, selected = files[0][1].program, []
        if program and all(opened.program is program for _, opened in files):
            # On any mistake the files are read one by one, to name the one at fault.
            with suppress(EvselError):
                selected = select(
                    program, [done.segment(opened, (0, done.n_entries)) for done, opened in files]
                )
        for number, (done, opened) in enumerate(files):
            if selected:
                self._write(done, (0, done.n_entries), [selected[number]])
            else:
                self._read_alone(Share(done.file), done, opened)

    def _write(self, done: Outcome, span: tuple[int, int], chunks: Iterable[Selected]) -> None:
        """Each chunk's rows go to the file as they come, while they are still in the processor's cache."""
        piece, ledgers = Piece(f"{self.keys[done.file]}-{span[0]}-{span[1]}", 0, has_ledger=False), []

        def rows() -> Iterator[Rows]:
            nonlocal piece
            for chunk in chunks:
                piece = Piece(piece.name, piece.n_rows + len(chunk.rows[columns.ENTRY]), bool(chunk.ledger))
                ledgers.append(chunk.ledger)
                done.tally += chunk.tally
                yield chunk.rows

        write_table(rows(), piece.path(self.folder))
        if piece.has_ledger:
            write_table(ledgers, piece.path(self.folder, ledger=True))
        done.pieces[span[0]] = piece

    def _finish(self, shares: list[Outcome]) -> Sidecar:
        first, tally, n_cuts = shares[0], Tally(), len(self.analysis.cut_names)
        for share in shares:
            tally += share.tally
        sidecar = Sidecar(
            first.file.path,
            first.identity or "",
            first.tree,
            first.n_entries,
            [piece for _, piece in sorted(item for share in shares for item in share.pieces.items())],
            *cutflow_counts(tally.stages, n_cuts),
            [tally.sum_w.total(row) for row in range(n_cuts + 1)],
            [tally.sum_w2.total(row) for row in range(n_cuts + 1)],
            tally.generated.total(0),
            first.bookkeeping.sum_of_weights,
            first.bookkeeping.cross_section_pb,
            dict(tally.infinite),
            scale=first.scale,
            member_totals=first.bookkeeping.member_totals | tally.member_totals(),
            unchecked_friends=first.bookkeeping.unchecked_friends,
        )
        save(sidecar, self._sidecar(first.file))
        return sidecar
