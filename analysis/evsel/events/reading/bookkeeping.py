"""The numbers that a file holds about itself: its sums of weights and its cross section."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from evsel.arrays import Array
from evsel.config.samples import HistogramBin, PerFile, TreeSum
from evsel.config.systematics import MemberSums
from evsel.errors import Key, blaming, suggest
from evsel.events.envelopes import total_of
from evsel.events.formats.root import open_tree
from evsel.events.formats.source import FileError, Source, reading
from evsel.events.recipe import Recipe
from evsel.expressions.syntax import ExpressionError

COUNTS = {"genEventCount": "genEventSumw", "genEventCount_": "genEventSumw_"}
"""In the `Runs` tree of NanoAOD: the number of generated events, and the sum of their weights."""


@dataclass(frozen=True)
class Bookkeeping:
    """What is known of a file before its events are read. The sidecar has the same fields."""

    sum_of_weights: float | None = None
    cross_section_pb: float | None = None
    member_totals: dict[str, float] = field(default_factory=dict)
    unchecked_friends: list[str] = field(default_factory=list)


def read_bookkeeping(source: Source, recipe: Recipe, unchecked_friends: list[str]) -> Bookkeeping:
    """The file's sums of weights and cross section, where the settings take them from the file."""
    with _blaming(("samples", recipe.sample, "sum_of_weights")):
        sum_of_weights = _read(source, recipe.sum_of_weights)
    with _blaming(("samples", recipe.sample, "cross_section_pb")):
        cross_section = _read(source, recipe.cross_section)
    totals: dict[str, float] = {}
    for name, envelope in recipe.envelopes.items():
        if isinstance(envelope.totals, MemberSums):
            with _blaming(("systematics", name, "keep_total")):
                totals |= _member_totals(source, name, envelope.totals, envelope.indices)
    return Bookkeeping(sum_of_weights, cross_section, totals, unchecked_friends)


@contextmanager
def _blaming(key: Key) -> Iterator[None]:
    with blaming(key, FileError, ExpressionError), reading():
        yield


def _member_totals(source: Source, name: str, setting: MemberSums, indices: list[int]) -> dict[str, float]:
    if source.directory is None:
        raise FileError("only a ROOT file has bookkeeping trees; write 'keep_total: true'")
    runs = open_tree(source.path, source.directory, setting.tree)
    nominal = _whole_branch(runs, setting.times).astype(np.float64)
    if setting.branch not in runs.names:
        raise FileError(f"no branch {setting.branch!r}{suggest(setting.branch, runs.names)}")
    column, offsets = runs.read(runs.branch(setting.branch), 0, runs.n_entries)
    if offsets is None or (np.diff(offsets) <= max(indices)).any():
        raise FileError(f"{setting.branch!r} needs a list of at least {max(indices) + 1} items in each entry")
    return {total_of(name, None): math.fsum(nominal)} | {
        total_of(name, index): math.fsum(nominal * column.floats()[offsets[:-1] + index]) for index in indices
    }


def _read(source: Source, setting: object) -> float | None:
    if isinstance(setting, PerFile):
        return _constant(source, setting.per_file)
    if setting == "all_entries":
        _refuse_skim(source)
    if not isinstance(setting, TreeSum | HistogramBin):
        return None
    if source.directory is None:
        raise FileError("only a ROOT file has bookkeeping trees and histograms; give the sum as a number")
    if isinstance(setting, HistogramBin):
        return _bin_content(source, setting)
    return math.fsum(_whole_branch(open_tree(source.path, source.directory, setting.tree), setting.branch))


def _whole_branch(source: Source, name: str) -> Array:
    if name not in source.names:
        raise FileError(f"no branch {name!r}{suggest(name, source.names)}")
    branch = source.branch(name)
    if branch.is_list or branch.kind == "text":
        raise FileError(f"the branch {name!r} does not hold one number per entry")
    return source.read(branch, 0, source.n_entries).column.floats()


def _constant(source: Source, name: str) -> float:
    if source.n_entries == 0:
        raise FileError(
            f"a file without entries has no {name!r}, yet it counts; give the number in the settings"
        )
    values = _whole_branch(source, name)
    if not (values == values[0]).all():
        raise FileError(
            f"{name!r} is not the same in every entry; split the sample, or use 'normalised: true'"
        )
    return float(values[0])


def _bin_content(source: Source, setting: HistogramBin) -> float:
    histograms = source.directory.keys(filter_classname="TH1*", cycle=False)
    if setting.histogram not in histograms:
        raise FileError(f"no histogram {setting.histogram!r}{suggest(setting.histogram, histograms)}")
    histogram = source.directory[setting.histogram]
    values = histogram.values()
    bins = (histogram.axis().labels() or []) if isinstance(setting.bin, str) else range(1, len(values) + 1)
    if setting.bin not in bins:
        raise FileError(
            f"no bin {setting.bin!r}{suggest(str(setting.bin), map(str, bins))}; bins count from 1"
        )
    return float(values[list(bins).index(setting.bin)])


def _refuse_skim(source: Source) -> None:
    if source.directory is None or "Runs" not in source.directory:
        return
    runs = open_tree(source.path, source.directory, "Runs")
    for name, weighted in COUNTS.items():
        if name in runs.names and (generated := np.sum(_whole_branch(runs, name))) > source.n_entries:
            raise FileError(
                "the Runs tree counts more generated events than the file holds "
                f"({generated:,.0f} against {source.n_entries:,}), so it "
                "is a skim and 'all_entries' would be "
                f"too small; use {{tree: Runs, branch: {weighted}}}"
            )
