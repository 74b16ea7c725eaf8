"""One chunk of events to the rows of event tables."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.errors import SettingsError, blaming
from evsel.events import columns
from evsel.events.envelopes import total_of
from evsel.events.hashing import event_keys
from evsel.events.reading.members import member_factors
from evsel.events.reading.program import Bound, Program, Variant
from evsel.events.reading.segments import Segment, Segments
from evsel.events.reading.sums import ExactSums
from evsel.events.recipe import GENERATOR_WEIGHT, Variation
from evsel.expressions.frame import Frame
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column

Rows = dict[str, Array]

_NARROW_BELOW = 0.5
"""Dropping the failed events costs a copy and all values found so far; below this share it pays."""
_FEW_VARIATIONS = 16
"""Up to this many, each keeps its objects from one cut to the next."""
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
    members: dict[str, ExactSums] = field(default_factory=dict)
    """The totals of envelopes, by `envelopes.total_of`."""

    def member_totals(self) -> dict[str, float]:
        """`members`, rounded."""
        return {name: sums.total(0) for name, sums in self.members.items()}

    def __iadd__(self, other: Self) -> Self:
        self.stages.update(other.stages)
        self.infinite.update(other.infinite)
        self.sum_w += other.sum_w
        self.sum_w2 += other.sum_w2
        self.generated += other.generated
        for name, sums in other.members.items():
            self.members.setdefault(name, ExactSums()).multiples.update(sums.multiples)
        return self


@dataclass(frozen=True)
class Selected:
    """What one segment gives."""

    rows: Rows
    """The events that pass the preselection in any variation."""
    ledger: Rows
    """With an `event_id`, the id and the stage of entries: all of data, and the candidates of simulation."""
    tally: Tally


def select(program: Program, segments: Sequence[Segment]) -> list[Selected]:
    """Run a program on some segments together."""
    return _Chunk(program, Segments(segments, program.branches)).select()


class _Chunk:
    def __init__(self, program: Program, segments: Segments) -> None:
        self.program, self.segments, self.size = program, segments, int(segments.bounds[-1])
        self.tallies = [Tally() for _ in segments.segments]

    def select(self) -> list[Selected]:
        program = self.program
        frame = Frame(program.graph, self.segments.read, self.size)
        generator = {
            name: bound for name, bound in program.nominal.weights.items() if name == GENERATOR_WEIGHT
        }
        if program.sums_generated:
            generated = self._weight(frame, generator)
            for tally, part in self._parts(frame):
                tally.generated.add(generated[part], np.zeros(part.stop - part.start, np.uint8))
        self._sum_members(frame, "generated", generator)
        if program.where:
            frame = frame.narrowed(_decide(frame, program.where).data)
        self._sum_members(frame, "sample", program.nominal.weights)
        selected, alive, stage = self._preselect(frame)
        listed, ledger = self._count(frame, stage)
        rows = self._identify(selected) | self._columns(selected, program.nominal, alive[None])
        if program.fold:
            rows[columns.FOLD] = _whole_numbers(selected, program.fold)
        for variation, variant in program.variants.items():
            with _scratch(selected):
                changed = self._columns(selected, variant, alive[variation], like=program.nominal)
            rows |= {columns.varied(name, variation): values for name, values in changed.items()}
        for name in program.envelopes:
            for index, factors in self._members(selected, name):
                rows[columns.varied(columns.MEMBER, Variation(name, member=index))] = factors.astype(
                    np.float32
                )
        return [
            Selected(_sliced(rows, kept), _sliced(ledger, seen), tally)
            for (tally, kept), seen in zip(self._parts(selected), self.segments.slices(listed), strict=True)
        ]

    def _parts(self, frame: Frame) -> Iterator[tuple[Tally, slice]]:
        return zip(self.tallies, self.segments.slices(frame.rows), strict=True)

    def _members(self, frame: Frame, name: str) -> Iterator[tuple[int, Floats]]:
        envelope, bound = self.program.envelopes[name]
        return member_factors(frame, bound.node, bound.key, envelope.indices, self.segments.entries)

    def _sum_members(self, frame: Frame, totals: str, weights: dict[str, Bound]) -> None:
        """Add up the nominal weight and each member's, for the envelopes that keep this kind of total."""
        for name, (envelope, _) in self.program.envelopes.items():
            if envelope.totals != totals:
                continue
            weight, group = self._weight(frame, weights), np.zeros(frame.size, np.uint8)
            parts = list(self._parts(frame))
            for index, factors in itertools.chain([(None, np.ones(1))], self._members(frame, name)):
                varied = weight * factors.astype(np.float32)
                for tally, part in parts:
                    tally.members.setdefault(total_of(name, index), ExactSums()).add(
                        varied[part], group[part]
                    )

    def _preselect(self, frame: Frame) -> tuple[Frame, dict[Variation | None, Mask], Integers]:
        variants: list[Variation | None] = [None, *self.program.variants]
        alive = dict.fromkeys(variants, np.ones(frame.size, bool))
        stages = np.zeros(self.size, np.uint8)
        members, n_cuts = frame.rows, len(self.program.nominal.preselection)
        for number, cut in enumerate(self.program.nominal.preselection):
            before = alive[None]
            decision = _decide(frame, cut, before)
            alive[None] = anyone = before & decision.data
            for variation, variant in self.program.variants.items():
                if alive[variation] is before and variant.preselection[number] == cut:
                    alive[variation] = alive[None]
                    continue
                with _scratch(frame) if len(variants) > _FEW_VARIATIONS else nullcontext():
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

    def _count(self, frame: Frame, stage: Integers) -> tuple[Integers, Rows]:
        """Fill the cutflow, and give the rows that the ledger lists, and the ledger."""
        factors = self.program.nominal.weights
        weight = self._weight(frame, factors) if factors else None
        for tally, part in self._parts(frame):
            for code in range(int(stage[part].max(initial=0)) + 1):
                tally.stages[code] += int(np.count_nonzero(stage[part] == code))
            if weight is not None:
                tally.sum_w.add(weight[part], stage[part] >> 1)
                tally.sum_w2.add(np.square(weight[part]), stage[part] >> 1)
        if not self.program.ids:
            return frame.rows, {}
        if weight is None:
            return frame.rows, self._identify(frame) | {columns.STAGE: stage}
        return self._neighbours(frame, stage, weight)

    def _neighbours(self, frame: Frame, stage: Integers, weight: Floats) -> tuple[Integers, Rows]:
        """The ledger of the rows that share their id with a neighbour, or may do so with another chunk's."""
        follows = np.ones(frame.size + 1, bool)
        # The event's number usually comes last, and then settles it alone.
        for bound in reversed(self.program.ids):
            if follows[1:-1].any():
                part = _evaluate(frame.column, bound).data
                follows[1:-1] &= part[1:] == part[:-1]
        is_whole = all(each.stop - each.start == each.source.n_entries for each in self.segments.segments)
        for _, rows in self._parts(frame):
            follows[[rows.start, rows.stop]] = not is_whole
        is_listed = follows[:-1] | follows[1:]
        if is_whole and not is_listed.any():
            return frame.rows, {}
        listed, places = frame.narrowed(is_listed), np.flatnonzero(is_listed)
        more = {columns.STAGE: stage, columns.WEIGHT: weight, columns.FOLLOWS: follows.view(np.uint8)}
        keys = {columns.KEY: self._identify(listed)[columns.KEY]}
        return listed.rows, keys | {name: values[places] for name, values in more.items()}

    def _identify(self, frame: Frame) -> Rows:
        entries = self.segments.entries(frame.rows)
        ids = [_id(frame, part) for part in self.program.ids]
        bits = [part.view(np.uint64) for part in ids]
        key = event_keys(bits or [self.segments.identities(frame.rows), entries.view(np.uint64)])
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
                rows[name] = columns.coded(*_decide(frame, cut, alive)) * alive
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
            for tally, part in self._parts(frame):
                tally.infinite[name] += int(np.count_nonzero(infinite[part] & counted[part]))
        return np.where(infinite, precision("nan"), values)

    def _weight(self, frame: Frame, factors: dict[str, Bound], among: Mask | None = None) -> Floats:
        values = []
        for bound in factors.values():
            values.append(_evaluate(frame.column, bound).floats().astype(np.float64))
            valid = np.abs(values[-1]) < _LARGEST_WEIGHT ** (1 / len(factors))
            if not valid.all() and (invalid := ~valid if among is None else ~valid & among).any():
                entry = self.segments.entries(frame.rows[invalid])[0]
                raise SettingsError.at(
                    bound.key,
                    f"the weight is {values[-1][invalid][0]} at entry "
                    f"{entry}; it must "
                    "be finite for every event, also before the preselection: "
                    "use fill(x, 1) where it is absent",
                )
        return functools.reduce(np.multiply, values)


def _sliced(rows: Rows, part: slice) -> Rows:
    return {name: values[part] for name, values in rows.items()}


@contextmanager
def _scratch(frame: Frame) -> Iterator[None]:
    """Forget what a variation computed, so that memory does not grow with their number."""
    before = frame.known()
    yield
    frame.forget(frame.known() - before)


def _evaluate(how: Callable[..., Column], bound: Bound, *more: object) -> Column:
    with blaming(bound.key, ExpressionError):
        return how(bound.node, *more)


def _decide(frame: Frame, cut: Bound, among: Mask | None = None) -> Column:
    return _evaluate(frame.decide, cut, among)


def _id(frame: Frame, bound: Bound) -> Array:
    column = _evaluate(frame.column, bound)
    if column.unknown is not None:
        raise SettingsError.at(
            bound.key, "the id is absent for some events; choose branches that every event has"
        )
    is_float = column.data.dtype.kind == "f"
    return column.data.astype(np.float64) if is_float else column.integers().view(np.int64)


def _whole_numbers(frame: Frame, bound: Bound) -> Integers:
    column = _evaluate(frame.column, bound)
    if column.gaps() is not None or (column.data.dtype.kind == "f" and (column.data % 1 != 0).any()):
        raise SettingsError.at(bound.key, "must be a whole number for every event, as in 'event % 5'")
    return column.data.astype(np.int64)
