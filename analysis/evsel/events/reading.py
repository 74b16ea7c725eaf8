"""Input files to cached event tables, on all cores."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from evsel.config.loader import Settings, without_echoes
from evsel.config.samples import PerFile
from evsel.errors import Key, Problem, SettingsError, listing
from evsel.events import columns
from evsel.events.bookkeeping import read_bookkeeping
from evsel.events.leaks import find_leaks
from evsel.events.program import Program, bind_program
from evsel.events.recipe import Recipe, file_state, recipe_for
from evsel.events.selection import Chunk, Tally
from evsel.events.sources import FileError, Source, TreeError, open_source
from evsel.events.tables import Piece, Sidecar, cutflow_counts, write_table
from evsel.expressions.syntax import ExpressionError
from evsel.parallel import in_processes
from evsel.storage import digest, load, save

_PIECE_ENTRIES = 400_000
_SMALLEST_SHARE_BYTES = 16_000_000
_SHARES_PER_CORE = 12


@dataclass(frozen=True)
class Task:
    """Every `n_shares`-th piece of a file, from `share` on."""

    sample: str
    path: str
    key: str = ""
    share: int = 0
    n_shares: int = 1


@dataclass(frozen=True)
class _Done:
    identity: str
    tree: str
    n_entries: int
    bookkeeping: tuple[float | None, float | None]
    pieces: dict[int, Piece]
    tally: Tally


class Reader:
    """Checks and reads the files of an analysis."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings, self.folder = settings, folder
        self.recipes = {name: recipe_for(settings, name) for name in settings.files}
        self._programs: dict[tuple[str, tuple[str, ...]], Program] = {}
        self._checked: dict[tuple[str, str | None], Source] = {}
        self._latest = functools.lru_cache(maxsize=1)(open_source)

    def check(self, files: Sequence[tuple[str, str]], *, cores: int) -> list[Problem]:
        """What is wrong with these (sample, path) pairs, found without reading events."""
        tasks = [Task(sample, path) for sample, path in files]
        return self._located(tasks, in_processes(self._check, tasks, cores=cores, title="Checking files"))

    def read(self, *, cores: int) -> dict[str, list[Sidecar]]:
        """Make the tables that are not cached yet, and give each sample's sidecars."""
        keys: dict[tuple[str, str], str] = {}
        for sample, recipe in self.recipes.items():
            recipe_key = recipe.key()
            keys |= {
                (sample, path): digest(recipe_key, file_state(path)) for path in self.settings.files[sample]
            }
        missing = [Task(*file, key=key) for file, key in keys.items() if not self._sidecar(key).exists()]
        self._check_first_files(cores)
        tasks = list(_split(missing, cores))
        outcomes = in_processes(self._select, tasks, cores=cores, title="Selecting events")
        by_file: dict[tuple[str, str], list[_Done | list[Problem]]] = defaultdict(list)
        for task, outcome in zip(tasks, outcomes, strict=True):
            by_file[task.sample, task.path].append(outcome)
        found = {file: self._finish(file, keys[file], shares) for file, shares in by_file.items()}
        if problems := self._located(tasks, [each if isinstance(each, list) else [] for each in outcomes]):
            raise SettingsError(problems)
        return {
            sample: [
                found.get((sample, path)) or load(Sidecar, self._sidecar(keys[sample, path]))
                for path in paths
            ]
            for sample, paths in self.settings.files.items()
        }

    def _sidecar(self, key: str) -> Path:
        return self.folder / f"{key}.json"

    def _check_first_files(self, cores: int) -> None:
        """Most mistakes show in each sample's first file. The workers inherit what is opened here."""
        firsts = {sample: Task(sample, paths[0]) for sample, paths in self.settings.files.items()}
        if any([self._check(task, keep_open=True) for task in firsts.values()]):  # noqa: C419
            every = [(sample, path) for sample, paths in self.settings.files.items() for path in paths]
            self._checked.clear()
            raise SettingsError(self.check(every, cores=cores))

    def _open(self, task: Task, *, keep_open: bool = False) -> Source:
        tree = self.recipes[task.sample].tree
        name = task.path, tree.text if tree else None
        source = self._checked.get(name) or self._latest(Path(task.path), name[1])
        if keep_open and source.directory is not None:
            self._checked[name] = source
        return source

    def _program(self, recipe: Recipe, source: Source) -> Program | None:
        """None for a tree with neither entries nor branches."""
        if source.n_entries == 0 and not source.names:
            return None
        layout = recipe.sample, tuple(source.names)
        try:
            if layout in self._programs and self._programs[layout].fits(source):
                return self._programs[layout]
        except ExpressionError:
            pass  # binding says which setting needs the unreadable branch
        program = bind_program(recipe, source)
        if leaks := list(find_leaks(self.settings.analysis, program)):
            raise SettingsError(leaks)
        self._programs[layout] = program
        return program

    @contextmanager
    def _collecting(self, task: Task, problems: list[Problem]) -> Iterator[None]:
        tree, own = self.recipes[task.sample].tree, ("samples", task.sample)
        try:
            yield
        except SettingsError as error:
            problems += error.problems
        except TreeError as error:
            problems.append(Problem(tree.key if tree else ("tree",), str(error)))
        except FileError as error:
            problems.append(Problem((*own, "files"), str(error)))

    def _check(self, task: Task, *, keep_open: bool = False) -> list[Problem]:
        problems: list[Problem] = []
        with self._collecting(task, problems):
            source = self._open(task, keep_open=keep_open)
            with self._collecting(task, problems):
                self._program(self.recipes[task.sample], source)
            read_bookkeeping(source, self.recipes[task.sample])
        return problems

    def _select(self, task: Task) -> _Done | list[Problem]:
        problems: list[Problem] = []
        with self._collecting(task, problems):
            recipe, source = self.recipes[task.sample], self._open(task)
            program = self._program(recipe, source)
            bookkeeping = read_bookkeeping(source, recipe) if task.share == 0 else (None, None)
            done = _Done(source.identity, source.tree_name, source.n_entries, bookkeeping, {}, Tally())
            if program:
                edges = source.boundaries(program.branches)
                for span in _spans((0, source.n_entries), edges, _PIECE_ENTRIES)[task.share :: task.n_shares]:
                    chunks = _spans(span, edges, self.settings.analysis.chunk_size)
                    done.pieces[span[0]] = self._write_piece(task, program, source, done, chunks)
            return done
        return problems

    def _write_piece(
        self, task: Task, program: Program, source: Source, done: _Done, spans: list[tuple[int, int]]
    ) -> Piece:
        how = self.recipes[task.sample].sum_of_weights
        identity = int(digest(done.identity, done.tree)[:16], 16)
        chunks = [Chunk(program, source, identity, span, done.tally) for span in spans]
        rows = [
            chunk.select(sums_generated=how == "all_entries" or isinstance(how, PerFile)) for chunk in chunks
        ]
        n_rows = sum(len(part[columns.ENTRY]) for part in rows)
        piece = Piece(f"{task.key}-{spans[0][0]}-{spans[-1][1]}", n_rows, bool(chunks[0].ledger))
        write_table(rows, piece.path(self.folder))
        if piece.has_ledger:
            write_table([chunk.ledger for chunk in chunks], piece.path(self.folder, ledger=True))
        source.release()
        return piece

    def _finish(self, file: tuple[str, str], key: str, shares: list[_Done | list[Problem]]) -> Sidecar | None:
        """Save the sidecar of a file that was read whole, so that a failure elsewhere does not cost it."""
        done = [share for share in shares if isinstance(share, _Done)]
        if len(done) < len(shares):
            return None
        tally, n_cuts = Tally(), len(self.settings.analysis.preselection)
        for share in done:
            tally += share.tally
        pieces = [piece for _, piece in sorted(item for share in done for item in share.pieces.items())]
        sidecar = Sidecar(
            file[1],
            done[0].identity,
            done[0].tree,
            done[0].n_entries,
            pieces,
            *cutflow_counts(tally.stages, n_cuts),
            [tally.sum_w.total(row) for row in range(n_cuts + 1)],
            [tally.sum_w2.total(row) for row in range(n_cuts + 1)],
            tally.generated.total(0),
            *done[0].bookkeeping,
            {name: int(count) for name, count in tally.infinite.items()},
        )
        save(sidecar, self._sidecar(key))
        return sidecar

    def _located(self, tasks: Sequence[Task], found: Sequence[list[Problem]]) -> list[Problem]:
        """Report each mistake once, with the files that show it."""
        places: dict[Problem, dict[Task, None]] = defaultdict(dict)
        for task, problems in zip(tasks, found, strict=True):
            for problem in without_echoes(problems, self.settings.problems):
                places[problem][Task(task.sample, task.path)] = None
        return [
            Problem(p.key, f"{p.message} [{self._describe(p.key, p.message, where)}]")
            for p, where in places.items()
        ]

    def _describe(self, key: Key, message: str, tasks: Iterable[Task]) -> str:
        files, tasks = self.settings.files, list(tasks)
        samples = list(dict.fromkeys(task.sample for task in tasks))
        if len(tasks) == sum(map(len, files.values())) > 1:
            return "in every file"
        where = f"in {listing(dict.fromkeys(task.path for task in tasks), 4)}"
        if not message.startswith(("no branch", "no field")) or key[0] == "samples":
            return where
        if any(sum(task.sample == sample for task in tasks) < len(files[sample]) for sample in samples):
            return f"{where}; other files have it, so give its value under 'defaults'"
        if all(self.recipes[sample].is_data for sample in samples):
            return f"{where}; only simulation has it, so it cannot select or describe data"
        return f"{where}; other samples have it: see a sample's own 'define' and 'weights', and 'defaults'"


def _split(files: list[Task], cores: int) -> Iterator[Task]:
    """Share out large files so that all cores finish together, the largest first."""
    sizes = {task.path: Path(task.path).stat().st_size for task in files}
    share_bytes = max(_SMALLEST_SHARE_BYTES, sum(sizes.values()) / (_SHARES_PER_CORE * cores))
    for task in sorted(files, key=lambda task: (-sizes[task.path], task.path)):
        is_divisible = cores > 1 and ".csv" not in Path(task.path).name.lower()
        n_shares = max(1, math.ceil(sizes[task.path] / share_bytes)) if is_divisible else 1
        yield from (Task(task.sample, task.path, task.key, share, n_shares) for share in range(n_shares))


def _spans(whole: tuple[int, int], boundaries: list[int], length: int) -> list[tuple[int, int]]:
    """Cut a range of entries into near-equal spans, at the file's own boundaries where one is near."""
    start, stop = whole
    count = math.ceil((stop - start) / length)
    edges = {start, stop}
    for number in range(1, count):
        wanted = start + (stop - start) * number // count
        near = min(boundaries, key=lambda edge: abs(edge - wanted), default=wanted)
        edges.add(near if start <= near <= stop and abs(near - wanted) <= 2 * length else wanted)
    return list(pairwise(sorted(edges)))
