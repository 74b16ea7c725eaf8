"""An analysis file, its samples file and their paths, to checked settings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evsel.config.analysis import Analysis
from evsel.config.checks.contents import check_references
from evsel.config.layers import Layers
from evsel.config.origins import Origins
from evsel.config.paths import find_files, locate
from evsel.config.placeholders import unfilled
from evsel.config.side_files import find_side_files
from evsel.config.validation import validate
from evsel.errors import EvselError, Problem

_TRIAL = "-trial"


@dataclass(frozen=True)
class Settings:
    """An analysis with all that its YAML files imply."""

    analysis: Analysis
    origins: Origins
    files: dict[str, list[str]]
    """The absolute paths of each sample's files."""
    folders: list[str]
    """Where the user's Python modules are looked for."""
    toy_folder: str | None
    problems: list[Problem]
    """All mistakes that show without opening an event file. With any, nothing may run."""
    side_files: dict[str, str] = field(default_factory=dict)
    """By their spelt keys, the absolute paths of corrections, luminosity lists and folders of friends."""


def load_settings(path: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Read an analysis file, and those that it extends.

    `overrides` replace top-level keys, and are merged into blocks.
    """
    layers = Layers()
    layers.add_file(path)
    layers.add_overrides(overrides or {})
    raw = {
        name: value
        for name, value in layers.raw.items()
        if value is not None or name not in Analysis.model_fields
    }
    origins = Origins(layers.places)
    if marks := list(unfilled(raw)):
        raise EvselError(origins.explain(marks))
    analysis, problems = validate(raw)
    if analysis is None:
        raise EvselError(origins.explain(problems))
    problems += without_echoes(check_references(analysis), problems)
    if analysis.max_events:
        # A trial must never replace a full result. The name stays within its limit of 100 characters.
        analysis = analysis.model_copy(update={"name": analysis.name.removesuffix(_TRIAL)[:94] + _TRIAL})
    toy_folder = locate(analysis.toys.folder, origins.folder(("toys", "folder"))) if analysis.toys else None
    promised = [toy_folder / name for name in analysis.toys.files] if analysis.toys and toy_folder else []
    files = {}
    for name, sample in analysis.samples.items():
        if sample.files:
            key = ("samples", name, "files")
            files[name], absent = find_files(key, sample.files, origins.folder(key), promised)
            problems += absent
    side_files, absent = find_side_files(analysis, files, origins)
    problems += absent
    beside = [file.parent for file in (path, *layers.files)]
    folders = list(dict.fromkeys(str(folder.resolve()) for folder in (*beside, Path())))
    return Settings(
        analysis, origins, files, folders, str(toy_folder) if toy_folder else None, problems, side_files
    )


def without_echoes(found: list[Problem], earlier: list[Problem]) -> list[Problem]:
    """Leave out what only follows from an entry that was set aside for an earlier mistake."""
    names = {part for problem in earlier for part in problem.key[1:] if isinstance(part, str)}
    lost = {problem.key[0] for problem in earlier if problem.key}
    return [
        problem
        for problem in found
        if not any(re.match(rf"no [a-z ,]+ {re.escape(repr(name))}", problem.message) for name in names)
        and lost.isdisjoint(problem.echoes)
    ]
