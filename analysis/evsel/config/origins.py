"""Where each setting was written."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evsel.errors import Key, Problem, spell_key

COMMAND_LINE = "--config"


@dataclass(frozen=True)
class Origin:
    """The place of one key. Line 0 stands for the command line."""

    key: Key
    file: str
    line: int


@dataclass(frozen=True)
class Origins:
    """The places of all keys; the empty key stands for the analysis file itself."""

    places: list[Origin]

    def find(self, key: Key) -> Origin:
        """The place of a key or, if it was omitted, of the block that would hold it."""
        while key and key not in self._by_key:
            key = key[:-1]
        return self._by_key[key]

    def folder(self, key: Key) -> Path:
        """Where a relative path under a key starts: beside its file, or in the working directory."""
        return Path(self.find(key).file).parent

    @cached_property
    def _by_key(self) -> dict[Key, Origin]:
        return {place.key: place for place in self.places}

    def explain(self, problems: Iterable[Problem]) -> str:
        """Write problems as ``file:line: key: message``, in the order of the files."""
        lines = []
        for problem in dict.fromkeys(problems):
            place = self.find(problem.key)
            where = f"{place.file}:{place.line}" if place.line else place.file
            text = ": ".join(filter(None, [where, spell_key(problem.key), problem.message]))
            lines.append((place.file, place.line, text))
        return "\n".join(text for *_, text in sorted(lines))
