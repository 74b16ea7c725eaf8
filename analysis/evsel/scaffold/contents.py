"""What an event file holds."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from evsel.errors import EvselError
from evsel.events.formats.root import TREE_CLASSES
from evsel.events.formats.source import FileError, Source, TreeError
from evsel.events.sources import open_source
from evsel.expressions.momenta import fields_by_part
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError

_USUAL_TREES = ("Events", "CollectionTree", "Delphes", "nominal", "reco", "DecayTree", "mini", "analysis")


class Contents:
    """The tree of events in a file, and what lies beside it.

    Without `tree`, that is the only tree, or one with a usual name, or the only one with several entries.
    If there is none such, `takes_largest` says whether to take the largest or to ask.
    """

    def __init__(self, path: str, tree: str | None = None, *, takes_largest: bool = False) -> None:
        self.path = path
        with self.naming_the_file():
            try:
                self.source = self.open(tree)
            except TreeError as error:
                if tree is not None:
                    raise
                self.source = self._likeliest(error.trees, takes_largest=takes_largest)

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """Put the file's name before any fault of it."""
        try:
            yield
        except FileError as error:
            raise EvselError(f"{self.path}: {error}") from error

    def open(self, tree: str | None) -> Source:
        """One tree of the file."""
        return open_source(self.path, tree)

    def _likeliest(self, trees: list[str], *, takes_largest: bool) -> Source:
        if not trees:
            raise FileError("holds no TTree or RNTuple, so it has no events")
        if len(usual := [name for name in trees if name.rpartition("/")[2] in _USUAL_TREES]) == 1:
            return self.open(usual[0])
        first, second, *_ = sorted(map(self.open, trees), key=lambda source: -source.n_entries)
        if second.n_entries > 1 and not takes_largest:
            raise FileError(f"has the trees {', '.join(trees)}; name the one with the events: --tree NAME")
        return first

    @cached_property
    def trees(self) -> dict[str, Source]:
        """The other trees."""
        names = [name for name in self._keys(TREE_CLASSES) if name != self.source.tree_name]
        with self.naming_the_file():
            return {name: self.open(name) for name in names}

    @property
    def histograms(self) -> list[str]:
        """The names of the one-dimensional histograms."""
        return self._keys("TH1*")

    def _keys(self, classes: str | tuple[str, ...]) -> list[str]:
        directory = self.source.directory
        return [] if directory is None else list(directory.keys(filter_classname=classes, cycle=False))

    @cached_property
    def names(self) -> list[str]:
        """Each branch once, in alphabetical order."""
        with self.naming_the_file():
            return sorted(self.source.distinct_names, key=str.lower)

    @cached_property
    def branches(self) -> dict[str, Branch]:
        """The branches that expressions can use."""
        found = {}
        for name in self.names:
            with suppress(ExpressionError):
                found[name] = self.source.branch(name)
        return found

    @cached_property
    def numbers(self) -> list[str]:
        """The branches with one number per event, other than the lengths of lists."""
        lists = [branch for branch in self.branches.values() if branch.is_list]
        lengths = {name for branch in lists for name in (branch.counter, f"n{branch.name}")}
        scalars = [name for name, each in self.branches.items() if not each.is_list and each.kind != "text"]
        return [name for name in scalars if name not in lengths]

    @cached_property
    def collections(self) -> dict[str, list[str]]:
        """The fields of each prefix under which lists hold a momentum."""
        groups = by_prefix(name for name, branch in self.branches.items() if branch.is_list)
        fields = {prefix: [name[len(prefix) + 1 :] for name in names] for prefix, names in groups.items()}
        return {p: names for p, names in fields.items() if p and fields_by_part(names).keys() & {"pt", "px"}}


def by_prefix(names: Iterable[str]) -> dict[str, list[str]]:
    """Group branches by what stands before the first dot or colon or, without one, underscore.

    >>> by_prefix(["Jet_pt", "Jet_btag_loose", "MET_Core.mpx", "run"])
    {'Jet': ['Jet_pt', 'Jet_btag_loose'], 'MET_Core': ['MET_Core.mpx'], '': ['run']}
    """
    groups = defaultdict(list)
    for name in names:
        match = re.match(r"([^.:]+)[.:].", name) or re.match(r"([^_]+)_.", name)
        groups[match[1] if match else ""].append(name)
    return dict(groups)


def spelt(branch: str) -> str:
    """A branch's name in an expression.

    >>> spelt("Jet.PT"), spelt("p/E"), spelt("not")
    ('Jet.PT', '`p/E`', '`not`')
    """
    is_plain = re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)?", branch)
    return branch if is_plain and branch not in ("and", "or", "not", "if", "else") else f"`{branch}`"
