"""A tree and its friends, read as one."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evsel.arrays import Mask
from evsel.errors import Key, SettingsError
from evsel.events.formats.source import FileError, Source
from evsel.events.sources import open_source
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Stored

_ENTRY = "entry"
_OF_EVENT = re.compile(r"(event|evt)_?(number|num|nr|id)?|entry", re.IGNORECASE)
_OF_MANY_EVENTS = re.compile(r"(run|lumi(nosity)?_?(block)?)_?(number|num|nr|id)?", re.IGNORECASE)


@dataclass(frozen=True)
class _Member:
    prefix: str
    source: Source
    key: Key | None = None
    """The setting of a friend; None for the main tree."""


class WithFriends(Source):
    """The branches of all trees.

    A name that several trees have must hold the same values in all. Where it does not, `main.NAME` and
    `friend.NAME` (then `friend2.NAME`) tell them apart.
    """

    def __init__(self, main: Source, friends: Sequence[tuple[Key, str, str | None]]) -> None:
        self.main, self.path, self.directory = main, main.path, main.directory
        self.tree_name, self.n_entries = main.tree_name, main.n_entries
        self._members = [_Member("main", main)]
        for number, (key, path, tree) in enumerate(friends, 1):
            with _blaming(key, path):
                source = open_source(path, tree)
                if source.n_entries != main.n_entries:
                    raise FileError(
                        f"has {source.n_entries:,} entries, but its main tree has {main.n_entries:,}; "
                        "make it again, with one entry for each event"
                    )
            self._members.append(_Member(f"friend{number if number > 1 else ''}", source, key))
        self._holders: dict[str, list[tuple[_Member, str]]] = {}
        for member in self._members:
            for name in member.source.names:
                self._holders.setdefault(name, []).append((member, name))
        for name, holders in list(self._holders.items()):
            for member, _ in holders if holders[1:] else ():
                self._holders.setdefault(f"{member.prefix}.{name}", [(member, name)])
        self._ids = [
            name for name in main.names if _OF_EVENT.fullmatch(name) or _OF_MANY_EVENTS.fullmatch(name)
        ]
        self._in_order: set[tuple[str, int, int]] = set()

    def identify_by(self, branches: Iterable[str]) -> None:
        """Also compare these branches, to see that the friends are in the order of the main tree."""
        self._ids = list(dict.fromkeys([*self._ids, *(name for name in branches if name in self.main.names)]))

    def unchecked(self, branches: Collection[str]) -> list[Key]:
        """The friends that some of these branches come from, but whose order nothing shows."""
        used = {member.key: member for name in branches for member, _ in self._holders[name][:1]}
        return [
            key
            for key, member in used.items()
            if key
            and not self._counts_entries(member)
            and all(map(_OF_MANY_EVENTS.fullmatch, self._shared_ids(member)))
        ]

    @property
    def names(self) -> Collection[str]:
        """The branches of all trees."""
        return self._holders.keys()

    @property
    def identity(self) -> str:
        """That of the main file, so that a friend moves no event to another fold."""
        return self.main.identity

    def boundaries(self, names: Collection[str]) -> list[int]:
        """Those of the main tree."""
        return self.main.boundaries([name for name in names if name in self.main.names])

    def branch(self, name: str) -> Branch:
        """Describe a branch."""
        member, own = self._holders[name][0]
        return replace(member.source.branch(own), name=name)

    def read(self, branch: Branch, start: int, stop: int) -> Stored:
        """Read some entries of a branch, from each tree that has it."""
        (first, name), *others = self._holders[branch.name]
        for member, _ in self._holders[branch.name]:
            self._check_order(member, start, stop)
        stored = _read(first, name, start, stop)
        for member, _ in others:
            if (place := _first_difference(stored, _read(member, name, start, stop))) is not None:
                with _blaming(member.key, member.source.path):
                    raise FileError(
                        f"has other values of {name!r} than the {first.prefix} tree, at entry "
                        f"{start + place}; choose with 'define: {{{name}: {member.prefix}.{name}}}', "
                        f"or with {first.prefix}.{name}"
                    )
        return stored

    def _form(self, name: str) -> Any:
        member, own = self._holders[name][0]
        return member.source._form(own)

    def _array(self, name: str, start: int, stop: int) -> Any:
        member, own = self._holders[name][0]
        return member.source._array(own, start, stop)

    def _shared_ids(self, member: _Member) -> list[str]:
        return [name for name in self._ids if name in member.source.names]

    def _counts_entries(self, member: _Member) -> bool:
        return _ENTRY in member.source.names and _ENTRY not in self.main.names

    def _check_order(self, member: _Member, start: int, stop: int) -> None:
        if member.key is None or (member.prefix, start, stop) in self._in_order:
            return
        expected = {name: _read(self._members[0], name, start, stop) for name in self._shared_ids(member)}
        if self._counts_entries(member) and all(map(_OF_MANY_EVENTS.fullmatch, expected)):
            expected[_ENTRY] = Stored(Column(np.arange(start, stop)))
        for name, wanted in expected.items():
            if (place := _first_difference(wanted, _read(member, name, start, stop))) is not None:
                with _blaming(member.key, member.source.path):
                    raise FileError(
                        f"is in another order than its main tree, or holds other events: {name!r} differs at "
                        f"entry {start + place}; make it again from this file, entry by entry"
                    )
        self._in_order.add((member.prefix, start, stop))


@contextmanager
def _blaming(key: Key | None, path: object) -> Iterator[None]:
    """Make a friend's faults those of its setting."""
    try:
        yield
    except (FileError, ExpressionError) as error:
        if key is None:
            raise
        raise SettingsError.at(key, f"the friend {path}: {error}") from error


def _read(member: _Member, name: str, start: int, stop: int) -> Stored:
    with _blaming(member.key, member.source.path):
        return member.source.read(member.source.branch(name), start, stop)


def _first_difference(one: Stored, other: Stored) -> int | None:
    """The first event in which two branches differ."""
    if one.offsets is None or other.offsets is None:
        if one.offsets is not other.offsets:
            return 0
    elif (lengths := one.offsets != other.offsets).any():
        return int(lengths.argmax()) - 1
    differs = _differs(one.column.data, other.column.data)
    if not differs.any():
        return None
    item = int(differs.argmax())
    return item if one.offsets is None else int(np.searchsorted(one.offsets, item, "right")) - 1


def _differs(one: Any, other: Any) -> Mask:
    return np.asarray((one != other) & ((one == one) | (other == other)))
