"""`evsel diff`: the settings, inputs and numbers in which two results differ."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from evsel.errors import Key, spell_key
from evsel.reuse.results import Results

ABSENT: Any = type("Absent", (), {"__repr__": lambda self: "absent"})()
"""Stands for a key that only the other side has."""
_LABELS = ("cut", "name")
"""Keys by which the items of a list are paired, so that one more cut shifts no other."""
_MOST_CHARACTERS = 70


@dataclass(frozen=True)
class Difference:
    """One value that differs."""

    key: Key
    first: Any
    second: Any

    @property
    def relative(self) -> float | None:
        """The change as a share of the first value, where both are numbers."""
        is_number = all(type(each) in (int, float) for each in (self.first, self.second))
        return (self.second - self.first) / abs(self.first) if is_number and self.first else None

    def __str__(self) -> str:
        change = f" ({100 * self.relative:+.3g} %)" if self.relative and type(self.first) is float else ""
        digits = 6 if abs(self.relative or 1) > 1e-5 else 17
        return f"{spell_key(self.key)}: {_spell(self.first, digits)} -> {_spell(self.second, digits)}{change}"


def differences(first: Any, second: Any, key: Key = (), *, tolerance: float = 0) -> Iterator[Difference]:
    """Compare two JSON values. Numbers count as equal within a relative `tolerance`.

    >>> print(*differences({"a": [1, 2.0], "b": "x"}, {"a": [1, 2.5]}), sep="; ")
    a[1]: 2 -> 2.5 (+25 %); b: "x" -> absent
    """
    if isinstance(first, list) and isinstance(second, list):
        if (keyed := _keyed(first, second)) is None:
            yield Difference(key, first, second)
            return
        first, second = keyed
    if isinstance(first, dict) and isinstance(second, dict):
        for name in first | second:
            pair = first.get(name, ABSENT), second.get(name, ABSENT)
            yield from differences(*pair, (*key, name), tolerance=tolerance)
    elif float in (type(first), type(second)) and {type(first), type(second)} <= {int, float}:
        if not (math.isclose(first, second, rel_tol=tolerance) or (math.isnan(first) and math.isnan(second))):
            yield Difference(key, first, second)
    elif first != second:
        yield Difference(key, first, second)


def setting_differences(first: dict[str, Any], second: dict[str, Any]) -> Iterator[Difference]:
    """Compare settings, in whose blocks the order counts too: the first classifier is the one in use."""
    yield from differences(first, second)
    for name, block in first.items():
        if isinstance(block, dict) and isinstance(other := second.get(name), dict):
            orders = [key for key in block if key in other], [key for key in other if key in block]
            if orders[0] != orders[1]:
                yield Difference((f"the order of {name}",), *orders)


def compare(first: Results, second: Results, *, tolerance: float = 0) -> dict[str, list[Difference]]:
    """The differences under each heading."""
    a, b = first.provenance, second.provenance
    plots = [{name: asdict(numbers) for name, numbers in each.plots.items()} for each in (first, second)]
    changed = dict.fromkeys(each.key[0] for each in differences(plots[0], plots[1], tolerance=tolerance))
    return {
        "Settings": list(setting_differences(a.settings, b.settings)),
        "Inputs": [*_inputs(first, second), *differences(a.other_files, b.other_files)],
        "Versions": list(differences(a.versions, b.versions)),
        "Numbers": list(differences(_numbers(first), _numbers(second), tolerance=tolerance)),
        "Plots": [
            Difference((name,), *("drawn" if name in each else ABSENT for each in plots)) for name in changed
        ],
    }


def describe(found: dict[str, list[Difference]], most: int | None) -> str:
    """The text that the command prints, with at most `most` lines under each heading."""
    lines = []
    for heading, each in found.items():
        lines.append(f"{heading}: {f'{len(each)} differ' if each else 'the same'}")
        lines += [f"  {spell_key(d.key) if d.first == d.second else d}" for d in each[:most]]
        if most is not None and each[most:]:
            lines.append(f"  and {len(each) - most} more; --all lists them")
    return "\n".join(lines)


def _numbers(results: Results) -> dict[str, Any]:
    """Each warning is a key of its own, so that a new one shows whole."""
    warnings = dict.fromkeys(results.summary.get("warnings", []), "given")
    return {key: value for key, value in results.summary.items() if key != "name"} | {"warnings": warnings}


def _inputs(first: Results, second: Results) -> Iterator[Difference]:
    """Files are told apart by their identity, so one that has only moved is the same."""
    for sample in first.provenance.inputs | second.provenance.inputs:
        a, b = (
            {
                (f.identity, f.size, f.tree, f.n_entries): f
                for main in each.provenance.inputs.get(sample, [])
                for f in [main, *main.friends]
            }
            for each in (first, second)
        )
        own = [
            {
                f.path: f"{f.n_entries} entries, {f.size} bytes, {f.identity}"
                for k, f in x.items()
                if k not in y
            }
            for x, y in ((a, b), (b, a))
        ]
        yield from differences(own[0], own[1], (sample,))


def _keyed(first: list[Any], second: list[Any]) -> tuple[dict[Any, Any], dict[Any, Any]] | None:
    """Lists as mappings, by a label or by position; None if their items cannot be paired."""
    for label in _LABELS:
        if all(isinstance(item, dict) and isinstance(item.get(label), str) for item in first + second):
            a, b = ({item[label]: item for item in items} for items in (first, second))
            if (len(a), len(b)) == (len(first), len(second)):
                return a, b
    return (dict(enumerate(first)), dict(enumerate(second))) if len(first) == len(second) else None


def _spell(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    if isinstance(value, dict):
        return "present"
    text = repr(value) if value is ABSENT else json.dumps(value, ensure_ascii=False)
    is_long = isinstance(value, list) and len(text) > 4 * _MOST_CHARACTERS
    return f"{len(value)} items" if is_long else text
