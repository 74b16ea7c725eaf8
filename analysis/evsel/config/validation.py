"""Plain values to an `Analysis`, going on past mistakes so that all are found at once."""

from __future__ import annotations

import copy
import typing
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from evsel.config.analysis import Analysis
from evsel.config.base import TAG, Model
from evsel.errors import Key, Problem, nearest, suggest

_ROUNDS = 8
_GONE = object()


def validate(raw: dict[str, Any]) -> tuple[Analysis | None, list[Problem]]:
    """Validate settings.

    A misspelt key is read as its nearest valid name, and an invalid entry is set aside, so that the
    rest can still be checked against the files. With any problem, the analysis is not fit to run.
    """
    raw = copy.deepcopy(raw)
    problems: list[Problem] = []
    set_aside: list[Key] = []
    for _ in range(_ROUNDS):
        try:
            return Analysis.model_validate(raw), problems
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        # A misspelt key makes the right one look absent, so mend those first.
        for error in [e for e in errors if e["type"] == "extra_forbidden"] or errors:
            key = _key_of(error)
            entry = key[:-1] if error["type"] == "missing" else key
            if not any(earlier[: len(entry or key)] == (entry or key) for earlier in set_aside):
                problems.append(Problem(key, _describe(error, key)))
            if not _mend(raw, key, error):
                set_aside.append(key)
                _replace(raw, entry, _GONE)
        raw = _without_gone(raw)
    return None, problems


def _key_of(error: ErrorDetails) -> Key:
    return tuple(part for part in error["loc"] if not str(part).startswith(TAG) and part != "[key]")


def _mend(raw: dict[str, Any], key: Key, error: ErrorDetails) -> bool:
    if error["type"] != "extra_forbidden":
        return False
    block = _at(raw, key[:-1])
    meant = nearest(str(key[-1]), _valid_keys(key[:-1]))
    if meant is None or meant in block:
        return False
    block[meant] = block.pop(key[-1])
    return True


def _describe(error: ErrorDetails, key: Key) -> str:
    kind, found = error["type"], error["input"]
    if kind == "extra_forbidden":
        return "unknown key" + suggest(str(key[-1]), _valid_keys(key[:-1]))
    if kind == "missing":
        return "is required; add it"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if found is None:
        return "has no value; give one or remove the key (a value that starts with # needs quotes)"
    if kind == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"cannot be {found!r}" + suggest(str(found), choices)
    if kind in ("model_type", "dict_type"):
        return f"needs a block of 'key: value' lines, but is {found!r:.60}"
    return f"{error['msg'].replace('Input should', 'should', 1)}, but is {found!r:.60}"


def _valid_keys(key: Key) -> list[str]:
    models: list[type[Model]] = [Analysis]
    parts = iter(key)
    for part in parts:
        fields = [f for m in models for name, f in m.model_fields.items() if (f.alias or name) == part]
        if any(typing.get_origin(field.annotation) is dict for field in fields):
            next(parts, None)
        models = [model for field in fields for model in _models_in(field.annotation)]
    return [field.alias or name for model in models for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _at(raw: Any, key: Key) -> Any:
    for part in key:
        raw = raw[part]
    return raw


def _replace(raw: Any, key: Key, value: Any) -> None:
    while key:
        try:
            _at(raw, key[:-1])[key[-1]] = value
            return
        except (TypeError, KeyError, IndexError):
            key = key[:-1]


def _without_gone(raw: Any) -> Any:
    if isinstance(raw, dict):
        return {name: _without_gone(value) for name, value in raw.items() if value is not _GONE}
    if isinstance(raw, list):
        return [_without_gone(value) for value in raw if value is not _GONE]
    return raw
