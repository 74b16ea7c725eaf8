"""Expressions as the settings give them, before any file is opened."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evsel.config.selection import Define, Object
from evsel.errors import Key

if TYPE_CHECKING:
    from evsel.expressions.lookups import Lookup


@dataclass(frozen=True)
class Written:
    """An expression and the setting that it stands at."""

    key: Key
    text: str


@dataclass(frozen=True)
class Definitions:
    """The names that the settings give a sample."""

    objects: Mapping[str, Object] = field(default_factory=dict)
    defines: Mapping[str, tuple[Key, Define]] = field(default_factory=dict)
    missing: list[float] | dict[str, list[float]] = field(default_factory=list)
    defaults: Mapping[str, str] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    calibrations: tuple[str, ...] = ()
    """Names that have no value yet while the files are read."""
    lookups: Mapping[str, Lookup] = field(default_factory=dict)
    """Functions from files."""
