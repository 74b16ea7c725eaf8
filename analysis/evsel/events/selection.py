"""One chunk of a file to the rows of its event table."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.errors import SettingsError
from evsel.events import columns
from evsel.events.hashing import event_keys
from evsel.events.program import Bound, Program, Variant
from evsel.events.recipe import GENERATOR_WEIGHT, Variation
from evsel.events.sources import Source
from evsel.events.sums import ExactSums
from evsel.expressions.frame import Frame
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Stored

Rows = dict[str, Array]

_NARROW_BELOW = 0.7
"""Dropping the failed events costs a copy and all values found so far; below this share it pays."""
_LARGEST_WEIGHT = 1e100


@dataclass
class Tally:
    """What a file's entries add up to. The groups of the sums are the numbers of cuts passed."""

    stages: Counter[int] = field(default_factory=Counter)
    """Events by their code in `columns.STAGE`."""
    sum_w: ExactSums = field(default_factory=ExactSums)
    sum_w2: ExactSums = field(default_factory=ExactSums)
    generated: ExactSums = field(default_factory=ExactSums)
    infinite: Counter[str] = field(default_factory=Counter)

    def __iadd__(self, other: Self) -> Self:
        self.stages.update(other.stages)
        self.infinite.update(other.infinite)
        self.sum_w += other.sum_w
        self.sum_w2 += other.sum_w2
        self.generated += other.generated
        return self


class Chunk:
    """Some consecutive entries of a file."""

    def __init__(
        self, program: Program, source: Source, identity: int, span: tuple[int, int], tally: Tally
    ) -> None:
        self.program, self.source, self.identity, self.tally = program, source, identity, tally
        self.start, self.stop = span
        self.ledger: Rows = {}
        """For data with an `event_id`: the id and the stage of every entry, to find copies."""
        self._stored: dict[str, Stored] = {}
        self._offsets: list[Integers] = []

    def select(self, *, sums_generated: bool) -> Rows:
        """Fill the tally, and give the rows that pass the preselection in any variation."""
        program = self.program
        frame = Frame(program.graph, self._read, self.stop - self.start)
        if sums_generated:
            generated = self._weight(frame, {GENERATOR_WEIGHT: program.nominal.weights[GENERATOR_WEIGHT]})
            self.tally.generated.add(generated, np.zeros(frame.size, np.uint8))
        if program.where:
            frame = frame.narrowed(_decide(frame, program.where).data)
        selected, alive, stage = self._preselect(frame)
        self._count(frame, stage)
        rows = self._identify(selected) | self._columns(selected, program.nominal, alive[None])
        if program.fold:
            rows[columns.FOLD] = _whole_numbers(selected, program.fold)
        for variation, variant in program.variants.items():
            with _scratch(selected):
                changed = self._columns(selected, variant, alive[variation], like=program.nominal)
            rows |= {columns.varied(name, variation): values for name, values in changed.items()}
        # The frames refer to this chunk, and a cycle would keep their arrays until the collector runs.
        self._stored.clear()
        return rows

    def _read(self, name: str) -> Stored:
        if name not in self._stored:
            column, offsets = self.source.read(self.program.branches[name], self.start, self.stop)
            if offsets is not None:
                twins = (o for o in self._offsets if o[-1] == offsets[-1] and np.array_equal(o, offsets))
                self._offsets.append(next(twins, offsets))
            self._stored[name] = Stored(column, None if offsets is None else self._offsets[-1])
        return self._stored[name]

    def _preselect(self, frame: Frame) -> tuple[Frame, dict[Variation | None, Mask], Integers]:
        variants: list[Variation | None] = [None, *self.program.variants]
        alive = dict.fromkeys(variants, np.ones(frame.size, bool))
        stages = np.zeros(self.stop - self.start, np.uint8)
        members, n_cuts = frame.rows, len(self.program.nominal.preselection)
        for number, cut in enumerate(self.program.nominal.preselection):
            before = alive[None]
            decision = _decide(frame, cut, before)
            alive[None] = anyone = before & decision.data
            for variation, variant in self.program.variants.items():
                if alive[variation] is before and variant.preselection[number] == cut:
                    alive[variation] = alive[None]
                    continue
                with _scratch(frame):
                    passes = _decide(frame, variant.preselection[number], alive[variation]).data
                alive[variation] = alive[variation] & passes
                anyone = anyone | alive[variation]
            step = alive[None].view(np.uint8) * np.uint8(2)
            step = step if decision.unknown is None else step + (before & decision.unknown)
            stages[slice(None) if frame.size == len(stages) else frame.rows] += step
            if number == n_cuts - 1 or np.count_nonzero(anyone) < _NARROW_BELOW * frame.size:
                frame, kept = frame.narrowed(anyone), np.flatnonzero(anyone)
                narrowed = {id(mask): mask[kept] for mask in alive.values()}
                alive = {variation: narrowed[id(mask)] for variation, mask in alive.items()}
        return frame, alive, stages if len(members) == len(stages) else stages[members]

    def _count(self, frame: Frame, stage: Integers) -> None:
        tally = self.tally
        for code in range(int(stage.max(initial=0)) + 1):
            tally.stages[code] += int(np.count_nonzero(stage == code))
        if self.program.nominal.weights:
            weight = self._weight(frame, self.program.nominal.weights)
            tally.sum_w.add(weight, stage >> 1)
            tally.sum_w2.add(weight * weight, stage >> 1)
        elif self.program.ids:
            self.ledger = self._identify(frame) | {columns.STAGE: stage}

    def _identify(self, frame: Frame) -> Rows:
        entries = frame.rows + self.start
        ids = [_id_bits(frame, part) for part in self.program.ids]
        key = event_keys(ids or [np.full(frame.size, self.identity, np.uint64), entries.view(np.uint64)])
        return {columns.ENTRY: entries, columns.KEY: key} | {
            columns.identifier(i): p for i, p in enumerate(ids)
        }

    def _columns(self, frame: Frame, variant: Variant, alive: Mask, like: Variant | None = None) -> Rows:
        """The columns of a variant, without those that are the same as in `like`."""
        rows: Rows = {}
        moved = like is None or variant.preselection != like.preselection
        if moved:
            rows[columns.PRESELECTED] = alive.view(np.uint8)
        if variant.weights and (like is None or variant.weights != like.weights):
            rows[columns.WEIGHT] = self._weight(frame, variant.weights, alive if like else None)
        for name, cut in variant.decisions.items():
            if moved or (like and cut != like.decisions[name]):
                passes, unknown = _decide(frame, cut, alive)
                codes = (
                    passes.view(np.uint8) if unknown is None else passes + unknown * np.uint8(columns.UNKNOWN)
                )
                rows[name] = codes * alive
        for name, bound in variant.values.items():
            if like is None or bound != like.values[name]:
                rows[name] = self._value(frame, name, bound, alive if like is None else None)
        return rows

    def _value(self, frame: Frame, name: str, bound: Bound, counted: Mask | None) -> Floats:
        precision: Any = np.float32 if name.startswith(columns.value("")) else np.float64
        with np.errstate(over="ignore"):
            values = _evaluate(frame.column, bound).floats().astype(precision, copy=False)
        infinite = np.isinf(values)
        if not infinite.any():
            return values
        if counted is not None:
            self.tally.infinite[name] += int(np.count_nonzero(infinite & counted))
        return np.where(infinite, precision("nan"), values)

    def _weight(self, frame: Frame, factors: dict[str, Bound], among: Mask | None = None) -> Floats:
        values = []
        for bound in factors.values():
            values.append(_evaluate(frame.column, bound).floats().astype(np.float64))
            valid = np.abs(values[-1]) < _LARGEST_WEIGHT ** (1 / len(factors))
            if not valid.all() and (invalid := ~valid if among is None else ~valid & among).any():
                raise SettingsError.at(
                    bound.key,
                    f"the weight is {values[-1][invalid][0]} at entry "
                    f"{self.start + frame.rows[invalid][0]}; it must "
                    "be finite for every event, also before the preselection: "
                    "use fill(x, 1) where it is absent",
                )
        return functools.reduce(np.multiply, values)


@contextmanager
def _scratch(frame: Frame) -> Iterator[None]:
    """Forget what a variation computed, so that memory does not grow with their number."""
    before = frame.known()
    yield
    frame.forget(frame.known() - before)


def _evaluate(how: Callable[..., Column], bound: Bound, *more: object) -> Column:
    try:
        return how(bound.node, *more)
    except ExpressionError as error:
        raise SettingsError.at(bound.key, str(error)) from None


def _decide(frame: Frame, cut: Bound, among: Mask | None = None) -> Column:
    return _evaluate(frame.decide, cut, among)


def _id_bits(frame: Frame, bound: Bound) -> Integers:
    column = _evaluate(frame.column, bound)
    if column.unknown is not None:
        raise SettingsError.at(
            bound.key, "the id is absent for some events; choose branches that every event has"
        )
    data = column.data.astype(np.float64) if column.data.dtype.kind == "f" else column.integers()
    return data.view(np.uint64)


def _whole_numbers(frame: Frame, bound: Bound) -> Integers:
    column = _evaluate(frame.column, bound)
    if column.gaps() is not None or (column.data.dtype.kind == "f" and (column.data % 1 != 0).any()):
        raise SettingsError.at(bound.key, "must be a whole number for every event, as in 'event % 5'")
    return column.data.astype(np.int64)
