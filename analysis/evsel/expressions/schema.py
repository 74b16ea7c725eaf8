"""What the language needs to know of a file."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from evsel.expressions.graph import Kind


@dataclass(frozen=True)
class Branch:
    """A column of a file."""

    name: str
    kind: Kind
    is_list: bool
    counter: str | None = None
    """The branch that holds the lengths of the lists, where the file says so."""


class Schema(Protocol):
    """The branches of one tree."""

    @property
    def names(self) -> Collection[str]:
        """The names of all branches, readable or not."""

    def branch(self, name: str) -> Branch:
        """Describe a branch; raises `ExpressionError` if it holds neither numbers nor lists of them."""
