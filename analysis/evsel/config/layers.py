"""Settings from several places, each laid over those before: extended files, the file, `--config`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evsel.config.origins import COMMAND_LINE, Origin, Origins
from evsel.config.paths import is_file, locate, why_absent
from evsel.config.yamlfile import read_yaml
from evsel.errors import EvselError, Key, Problem, nearest

EXTENDS = "extends"
MAX_FILES = 50

_FOR_EXTENDS = ("include", "includes", "inherit", "inherits", "base")


@dataclass
class Layers:
    """Plain settings, and where each was written."""

    raw: dict[str, Any] = field(default_factory=dict)
    places: list[Origin] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """The YAML files whose settings are in force; one that extends another comes before it."""
    _seen: set[Path] = field(default_factory=set)

    def add_file(self, path: Path, chain: tuple[Path, ...] = ()) -> None:
        """Lay the files that an analysis file extends, and then the file itself, over the settings."""
        raw, places = read_yaml(path)
        if not isinstance(raw, dict):
            raise EvselError(
                f"{path}: an analysis is a block of 'key: value' lines with 'name' and 'samples'"
            )
        places.insert(0, Origin((), str(path), 0))
        self._seen.add(path.resolve())
        chain = (*chain, path)
        for key, text in _bases(raw, places):
            base = _named_file(key, text, places)
            if base.resolve() in [each.resolve() for each in chain]:
                circle = " -> ".join(map(str, [*chain, base]))
                raise _error(key, f"the files extend each other in a circle ({circle}); remove one", places)
            if len(self._seen) >= MAX_FILES:
                raise _error(key, f"an analysis may have {MAX_FILES} files; join some", places)
            # Laying a shared base down again would undo the changes of the first file that extends it.
            if base.resolve() not in self._seen:
                self.add_file(base, chain)
        self._add(raw, places)
        self.files.insert(0, path)

    def add_overrides(self, overrides: Mapping[str, Any]) -> None:
        """Lay the values of `--config` over the settings."""
        if EXTENDS in overrides:
            raise EvselError(f"{COMMAND_LINE}: {EXTENDS}: belongs in the analysis file; move it there")
        self._add(dict(overrides), [Origin((name,), COMMAND_LINE, 0) for name in overrides])

    def _add(self, raw: dict[str, Any], places: list[Origin]) -> None:
        """A file of samples replaces all earlier samples; any block is merged."""
        replaced: set[Key] = set()
        if isinstance(raw.get("samples"), str) and raw["samples"]:
            path = _named_file(("samples",), raw["samples"], places)
            raw["samples"], sample_places = read_yaml(path, under=("samples",))
            if not isinstance(raw["samples"], dict):
                raise EvselError(
                    f"{path}: should hold one block of 'key: value' lines under each sample's name"
                )
            places += sample_places
            self.raw.pop("samples", None)
            self.files.insert(0, path)
        self.raw = _merged(self.raw, raw, (), replaced, places)
        if places and places[0].file == COMMAND_LINE:
            # Without lines, only what it replaces is the command line's.
            in_files = [place for place in places if place.line]
            places = [*(Origin(key, COMMAND_LINE, 0) for key in sorted(replaced)), *in_files]
        self.places = [place for place in self.places if not _is_within(place.key, replaced)] + places


def _merged(
    base: dict[str, Any], change: dict[str, Any], key: Key, replaced: set[Key], places: list[Origin]
) -> dict[str, Any]:
    """Blocks are merged, `null` removes, and all else replaces. The keys that change join `replaced`."""
    merged = dict(base)
    for name, value in change.items():
        old, inner = base.get(name), (*key, name)
        if isinstance(old, dict) and isinstance(value, dict) and value:
            merged[name] = _merged(old, value, inner, replaced, places)
            continue
        if old and value == "" and isinstance(old, dict | list):
            message = "has no value; write null to drop what it inherits, or remove the key to keep that"
            raise _error(inner, message, places)
        replaced.add(inner)
        merged[name] = value
        # To a model's parameter, null is a value.
        if value is None and name in base and key[::2] != ("classifiers", "params"):
            del merged[name]
    return merged


def _is_within(key: Key, blocks: set[Key]) -> bool:
    return any(key[:length] in blocks for length in range(1, len(key) + 1))


def _bases(raw: dict[str, Any], places: list[Origin]) -> list[tuple[Key, str]]:
    """Take `extends` out of the settings, and give each file that it names with its key."""
    for name in raw:
        if name != EXTENDS and (name in _FOR_EXTENDS or (name[:3] == "ext" and nearest(name, [EXTENDS]))):
            raise _error((name,), f"unknown key; did you mean {EXTENDS!r}?", places)
    if (value := raw.pop(EXTENDS, None)) is None:
        return []
    bases: list[tuple[Key, str]] = (
        [((EXTENDS, i), text) for i, text in enumerate(value)]
        if isinstance(value, list)
        else [((EXTENDS,), value)]
    )
    for key, text in bases:
        if not (isinstance(text, str) and text):
            raise _error(key, "needs the path of another analysis file, or a list of them", places)
    return bases


def _named_file(key: Key, text: str, places: list[Origin]) -> Path:
    path = Path(os.path.relpath(locate(text, Origins(places).folder(key))))
    if not is_file(path):
        raise _error(key, why_absent(text, path), places)
    return path


def _error(key: Key, message: str, places: list[Origin]) -> EvselError:
    return EvselError(Origins(places).explain([Problem(key, message)]))
