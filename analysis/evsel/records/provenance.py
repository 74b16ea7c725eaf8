"""What a results folder says of its origin, and of the selection that it stands for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from evsel.records.selection import Cut

PROVENANCE = "provenance.json"
"""Written last, so a folder that has it is whole."""
CUTS = "cuts.json"
CALIBRATIONS = "calibrations"


@dataclass(frozen=True)
class Input:
    """One event file."""

    path: str
    identity: str
    """The ROOT UUID or, where a file has none, a digest of its content."""
    size: int
    tree: str
    n_entries: int
    friends: list[Input] = field(default_factory=list)


@dataclass(frozen=True)
class Provenance:
    """All that a result was made from. Paths are relative to the working folder, if they lie in it."""

    format: Literal[1]
    seed: int
    settings: dict[str, Any]
    """After includes and overrides, with every default written out."""
    inputs: dict[str, list[Input]]
    versions: dict[str, str]
    other_files: dict[str, str]
    """The SHA-256 of the user's code, and of other files that decide events."""
    plan: str
    """Where the cache holds the plan of this run, which names its event tables."""


@dataclass(frozen=True)
class StoredCut:
    """A classifier's cut, and the folder of its models within the results."""

    models: str
    cut: Cut


@dataclass(frozen=True)
class Cuts:
    """What is needed beside the models to decide on any event."""

    format: Literal[1]
    use: str | None
    classifiers: dict[str, StoredCut]
    calibrations: dict[str, str]
    """The folder of each one's models."""
