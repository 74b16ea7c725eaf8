"""Open input files, bind the settings to them, and say what is wrong and in which files."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from evsel.config.loader import Settings, without_echoes
from evsel.errors import Key, Problem, SettingsError, listing, spell_key
from evsel.events.formats.source import FileError, Source, TreeError
from evsel.events.reading.bookkeeping import Bookkeeping, read_bookkeeping
from evsel.events.reading.friends import WithFriends
from evsel.events.reading.leaks import find_leaks
from evsel.events.reading.pairing import find_unpaired
from evsel.events.reading.program import Program, bind_program
from evsel.events.reading.windows import find_wrong_windows
from evsel.events.recipe import recipe_for
from evsel.events.sources import open_source
from evsel.expressions.graph import branches_of
from evsel.expressions.syntax import ExpressionError
from evsel.parallel import in_processes


class File(NamedTuple):
    """An input file, as one sample reads it."""

    sample: str
    path: str


class Opened(NamedTuple):
    """A file that is fit to read. A file with neither entries nor branches has no program."""

    source: Source
    program: Program | None
    bookkeeping: Bookkeeping


class Checker:
    """Opens the files of an analysis. Files with the same branches share one program."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.recipes = {name: recipe_for(settings, name) for name in settings.files}
        self._programs: dict[tuple[str, tuple[str, ...]], Program] = {}
        self._open = functools.lru_cache(maxsize=1)(open_source)

    def check(self, files: Sequence[File], *, cores: int) -> list[Problem]:
        """What is wrong with these files, found without reading events."""

        def problems_of(file: File) -> list[Problem]:
            problems: list[Problem] = []
            self.open(file, problems)
            return problems

        found = in_processes(problems_of, files, cores=cores, title="Checking files")
        return self.located(zip(files, found, strict=True))

    def open(self, file: File, problems: list[Problem]) -> Opened | None:
        """Open a file, or add to `problems` all that is wrong with it."""
        recipe, n_earlier = self.recipes[file.sample], len(problems)
        with self.collecting(file, problems):
            source = self._open(file.path, recipe.tree.text if recipe.tree else None)
            if recipe.friends:
                source = WithFriends(source, recipe.friends_of(file.path))
            unchecked: list[str] = []
            with self.collecting(file, problems):
                program = self._program(file.sample, source) if source.n_entries or source.names else None
                if program and isinstance(source, WithFriends):
                    source.identify_by(branches_of(bound.node for bound in program.ids))
                    unchecked = list(map(spell_key, source.unchecked(program.branches)))
            bookkeeping = read_bookkeeping(source, recipe, unchecked)
            source = source.head(recipe.max_entries)
        return Opened(source, program, bookkeeping) if len(problems) == n_earlier else None

    @contextmanager
    def collecting(self, file: File, problems: list[Problem]) -> Iterator[None]:
        """Turn an error in the work on a file into problems."""
        tree = self.recipes[file.sample].tree
        try:
            yield
        except SettingsError as error:
            problems += error.problems
        except TreeError as error:
            problems.append(Problem(tree.key if tree else ("tree",), str(error), () if tree else ("tree",)))
        except FileError as error:
            problems.append(Problem(("samples", file.sample, "files"), str(error)))

    def located(self, found: Iterable[tuple[File, list[Problem]]]) -> list[Problem]:
        """Report each mistake once, with the files that show it."""
        places: dict[Problem, dict[File, None]] = defaultdict(dict)
        first: dict[tuple[Key, str], Problem] = {}
        for file, problems in found:
            for problem in without_echoes(problems, self.settings.problems):
                # The names on offer differ between files, but the mistake is the same.
                mistake = problem.key, re.sub("; (did you mean|choose from) .*", "", problem.message)
                places[first.setdefault(mistake, problem)][file] = None
        return [
            Problem(p.key, f"{p.message} [{self._describe(p, list(files))}]") for p, files in places.items()
        ]

    def _program(self, sample: str, source: Source) -> Program:
        layout = sample, tuple(source.names)
        try:
            if layout in self._programs and self._programs[layout].fits(source):
                return self._programs[layout]
        except ExpressionError:
            pass  # binding says which setting needs the unreadable branch
        program = bind_program(self.recipes[sample], source)
        analysis = self.settings.analysis
        problems = [*find_leaks(analysis, program), *find_wrong_windows(analysis, program)]
        if problems := [*problems, *find_unpaired(analysis, sample, program, source)]:
            raise SettingsError(problems)
        self._programs[layout] = program
        return program

    def _describe(self, problem: Problem, faulty: list[File]) -> str:
        files = self.settings.files
        samples = list(dict.fromkeys(file.sample for file in faulty))
        if len(faulty) == sum(map(len, files.values())) > 1:
            return "in every file"
        where = f"in {listing(dict.fromkeys(file.path for file in faulty), 4)}"
        if not problem.message.startswith(("no branch", "no field")) or problem.key[0] == "samples":
            return where
        if any(sum(file.sample == sample for file in faulty) < len(files[sample]) for sample in samples):
            return f"{where}; other files have it, so give its value under 'defaults'"
        if len(samples) == len(files):
            return where
        simulated = {sample for sample in files if not self.recipes[sample].is_data}
        if problem.key[0] in ("generator_weight", "weights", "systematics") and simulated == set(samples):
            return "in all simulation"
        if all(self.recipes[sample].is_data for sample in samples):
            return f"{where}; only simulation has it, so it cannot select or describe data"
        return f"{where}; other samples have it: see a sample's own 'define' and 'weights', and 'defaults'"
