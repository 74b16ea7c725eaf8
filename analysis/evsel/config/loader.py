"""An analysis file, its samples file and their paths, to checked settings."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evsel.config.analysis import Analysis
from evsel.config.origins import Origin, Origins
from evsel.config.references import check_references
from evsel.config.validation import validate
from evsel.config.yamlfile import read_yaml
from evsel.errors import EvselError, Key, Problem, suggest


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
    places = [
        place for place in places if not place.key or place.key[0] not in overrides or len(place.key) > 1
    ]
    places += [Origin((name,), "--config", 0) for name in overrides]
    if isinstance(overrides.get("samples"), str):
        raw["samples"] = str(Path(overrides.pop("samples")).absolute())
    samples_folder = _include_samples(raw, path.parent, places)
    raw = _merged({name: value for name, value in raw.items() if value is not None}, overrides)
    origins = Origins(places)
    analysis, problems = validate(raw)
    if analysis is None:
        raise EvselError(origins.explain(problems))
    problems += without_echoes(check_references(analysis), problems)
    toy_folder = _locate(analysis.toys.folder, path.parent) if analysis.toys else None
    promised = [toy_folder / name for name in toy_files] if toy_folder else []
    files = {
        name: _find_files(("samples", name, "files"), sample.files, samples_folder, promised, problems)
        for name, sample in analysis.samples.items()
        if sample.files
    }
    folders = list(dict.fromkeys(str(folder.resolve()) for folder in (path.parent, samples_folder, Path())))
    return Settings(analysis, origins, files, folders, str(toy_folder) if toy_folder else None, problems)


def without_echoes(found: list[Problem], earlier: list[Problem]) -> list[Problem]:
    """Leave out what only follows from an entry that was set aside for an earlier mistake."""
    names = {part for problem in earlier for part in problem.key[1:] if isinstance(part, str)}
    lost_sample = any(problem.key[:1] == ("samples",) for problem in earlier)
    return [
        problem
        for problem in found
        if not any(re.match(rf"no [a-z ,]+ {re.escape(repr(name))}", problem.message) for name in names)
        and not (lost_sample and problem.message.startswith(("a classifier needs a", "a background from")))
    ]


def _merged(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {name: _merged(base.get(name), value) for name, value in change.items()}


def _include_samples(raw: dict[str, Any], folder: Path, places: list[Origin]) -> Path:
    if not isinstance(raw.get("samples"), str):
        return folder
    path = Path(os.path.relpath(_locate(raw["samples"], folder)))
    if not path.is_file():
        raise EvselError(Origins(places).explain([Problem(("samples",), _why_absent(raw["samples"], path))]))
    raw["samples"], sample_places = read_yaml(path, under=("samples",))
    places += sample_places
    return path.parent


def _expand(text: str) -> Path:
    return Path(os.path.expandvars(text)).expanduser()


def _locate(text: str, folder: Path) -> Path:
    return (folder / _expand(text)).resolve()


def _find_files(
    key: Key, patterns: list[str], folder: Path, promised: list[Path], problems: list[Problem]
) -> list[str]:
    found: dict[Path, None] = {}
    for index, pattern in enumerate(patterns):
        path = _locate(pattern, folder)
        matches = [file for file in promised if file.match(str(path))]
        if not matches:
            names = (
                [path]
                if path.is_file()
                else glob.glob(str(_expand(pattern)), root_dir=folder, recursive=True)
            )  # noqa: PTH207
            matches = sorted((folder / name).resolve() for name in names if not (folder / name).is_dir())
        if not matches:
            problems.append(Problem((*key, index), _why_absent(pattern, path)))
        for match in matches:
            if match in found:
                problems.append(Problem((*key, index), f"{match} is listed twice; list each file once"))
            elif match not in promised and not match.exists():
                problems.append(Problem((*key, index), f"a link points to {match}, which does not exist"))
            else:
                found[match] = None
    return [str(path) for path in found]


def _why_absent(pattern: str, path: Path) -> str:
    if unset := re.search(r"\$\{?(\w+)", os.path.expandvars(pattern)):
        return f"the environment variable {unset[1]} is not set; export it, or write the path out"
    if path.is_dir():
        return f"{path} is a folder; name its files, as in {pattern.rstrip('/')}/*.root"
    if not path.parent.is_dir():
        return f"no file matches {path}; paths are relative to the YAML file that holds them"
    return f"no file matches {path}" + suggest(path.name, sorted(file.name for file in path.parent.iterdir()))
