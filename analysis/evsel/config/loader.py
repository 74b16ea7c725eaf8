"""An analysis file, its samples file and their paths, to checked settings."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evsel.config.analysis import Analysis
from evsel.config.origins import Origin, Origins
from evsel.config.paths import find_files, is_file, locate, why_absent
from evsel.config.references import check_references
from evsel.config.validation import validate
from evsel.config.yamlfile import read_yaml
from evsel.errors import EvselError, Key, Problem

_ECHOES = {
    "samples": ("a classifier needs a", "a background from"),
    "features": ("a classifier needs 'features'",),
    "luminosity_inv_fb": ("is required by",),
    "classifiers": ("no classifier",),
    "tree": ("name one with",),
    "cut": ("belongs to the criterion", "'s_over_sqrt_b' needs"),
}
"""For each setting, how the messages start that follow from a mistake in it."""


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


def load_settings(
    path: Path, overrides: Mapping[str, Any] | None = None, *, toy_files: tuple[str, ...] = ()
) -> Settings:
    """Read an analysis file.

    `overrides` replace top-level keys, and are merged into blocks. `toy_files` are the names that
    will appear in the folder of `toys`.
    """
    raw, places = read_yaml(path)
    if not isinstance(raw, dict):
        raise EvselError(f"{path}: an analysis is a block of 'key: value' lines with 'name' and 'samples'")
    places.insert(0, Origin((), str(path), 0))
    overrides = dict(overrides or {})
    if isinstance(overrides.get("samples"), str) and overrides["samples"]:
        raw["samples"] = str(locate(overrides.pop("samples"), Path()))
        places.append(Origin(("samples",), "--config", 0))
    samples_folder = _include_samples(raw, path.parent, places)
    for key in _replaced_keys(raw, overrides):
        places = [place for place in places if place.key[: len(key)] != key] + [Origin(key, "--config", 0)]
    merged = _merged(raw, overrides)
    raw = {
        name: value
        for name, value in merged.items()
        if value is not None or name not in Analysis.model_fields
    }
    origins = Origins(places)
    analysis, problems = validate(raw)
    if analysis is None:
        raise EvselError(origins.explain(problems))
    problems += without_echoes(check_references(analysis), problems)
    toy_folder = locate(analysis.toys.folder, path.parent) if analysis.toys else None
    promised = [toy_folder / name for name in toy_files] if toy_folder else []
    files = {}
    for name, sample in analysis.samples.items():
        if sample.files:
            files[name], absent = find_files(
                ("samples", name, "files"), sample.files, samples_folder, promised
            )
            problems += absent
    folders = list(dict.fromkeys(str(folder.resolve()) for folder in (path.parent, samples_folder, Path())))
    return Settings(analysis, origins, files, folders, str(toy_folder) if toy_folder else None, problems)


def without_echoes(found: list[Problem], earlier: list[Problem]) -> list[Problem]:
    """Leave out what only follows from an entry that was set aside for an earlier mistake."""
    names = {part for problem in earlier for part in problem.key[1:] if isinstance(part, str)}
    lost = {problem.key[0] for problem in earlier if problem.key}
    echoes = tuple(start for setting in lost for start in _ECHOES.get(str(setting), ()))
    return [
        problem
        for problem in found
        if not any(re.match(rf"no [a-z ,]+ {re.escape(repr(name))}", problem.message) for name in names)
        and not problem.message.startswith(echoes)
    ]


def _merged(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {name: _merged(base.get(name), value) for name, value in change.items()}


def _replaced_keys(base: Any, change: Any, key: Key = ()) -> Iterator[Key]:
    if isinstance(base, dict) and isinstance(change, dict):
        for name, value in change.items():
            yield from _replaced_keys(base.get(name), value, (*key, name))
    else:
        yield key


def _include_samples(raw: dict[str, Any], folder: Path, places: list[Origin]) -> Path:
    if not isinstance(raw.get("samples"), str) or not raw["samples"]:
        return folder
    path = Path(os.path.relpath(locate(raw["samples"], folder)))
    if not is_file(path):
        raise EvselError(Origins(places).explain([Problem(("samples",), why_absent(raw["samples"], path))]))
    raw["samples"], sample_places = read_yaml(path, under=("samples",))
    if not isinstance(raw["samples"], dict):
        raise EvselError(f"{path}: should hold one block of 'key: value' lines under each sample's name")
    places += sample_places
    return path.parent
