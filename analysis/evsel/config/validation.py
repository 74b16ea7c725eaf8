"""Plain values to an `Analysis`, going on past mistakes so that all are found at once."""

from __future__ import annotations

import copy
import itertools
import typing
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from evsel.config.analysis import Analysis
from evsel.config.base import TAG, Model
from evsel.errors import Key, Problem, listing, nearest, suggest

_ROUNDS = 16
_GONE = object()
_EMPTY: dict[str, type] = {"dict_type": dict, "model_type": dict, "list_type": list}
_CALLED_ELSEWHERE = {
    "cut": "keep",
    "cuts": "preselection",
    "selection": "preselection",
    "lumi": "luminosity_inv_fb",
    "luminosity": "luminosity_inv_fb",
    "xsec": "cross_section_pb",
}
_MODELS_CALLED_ELSEWHERE = {
    "bdt": "boosting",
    "bdtg": "boosting",
    "nn": "mlp",
    "dnn": "mlp",
    "fisher": "logistic",
}
_EXAMPLES = {
    "preselection": "two jets: count(jets) >= 2",
    "regions": "signal: MET_pt > 30",
    "weights": "pileup: puWeight",
    "classifiers": "bdt: {model: boosting}",
    "up": "Jet_pt: Jet_pt * 1.03",
    "down": "Jet_pt: Jet_pt * 0.97",
}


def validate(raw: dict[str, Any]) -> tuple[Analysis | None, list[Problem]]:
    """Validate settings.

    A misspelt key is read as its nearest valid name, and an invalid entry is set aside, so that the
    rest can still be checked against the files. With any problem, the analysis is not fit to run.
    """
    raw = copy.deepcopy(raw)
    problems: list[Problem] = []
    set_aside: list[Key] = []
    guessed: list[Key] = []
    for _ in range(_ROUNDS):
        try:
            return Analysis.model_validate(raw), problems
        except ValidationError as failure:
            errors = [(_key_of(raw, error), error) for error in failure.errors(include_url=False)]
        if blocks := [(key, e) for key, e in errors if e["type"] in _EMPTY and e["input"] in ("", None)]:
            for key, error in blocks:
                _replace(raw, key, _EMPTY[error["type"]]())
            continue
        # What lacks a part that was set aside in an earlier round is no news.
        lacking = {key[:length] for key in set_aside for length in range(1, len(key) + 1)}
        # A misspelt key makes the right one look absent, so mend those first.
        for key, error in [(key, e) for key, e in errors if e["type"] == "extra_forbidden"] or errors:
            entry = key[:-1] if error["type"] == "missing" else key
            if (entry or key) not in lacking and not any(key[: len(guess)] == guess for guess in guessed):
                problems.append(Problem(key, _describe(error, key)))
            if error["type"] == "extra_forbidden" and (meant := _mend(raw, key)):
                guessed.append((*key[:-1], meant))
            else:
                set_aside.append(key)
                _replace(raw, entry, _GONE)
        raw = _without_gone(raw)
    return None, problems


def _key_of(raw: Any, error: ErrorDetails) -> Key:
    """An error's location without the tags of variants. The user's own keys may look like tags."""
    key: list[str | int] = []
    for part in error["loc"]:
        is_own = isinstance(raw, dict) and part in raw
        if is_own or not (str(part).startswith(TAG) or part == "[key]"):
            key.append(part)
            raw = raw[part] if is_own else None
    return tuple(key)


def _meant(key: Key) -> str | None:
    name, valid = str(key[-1]), _valid_keys(key[:-1])
    if _CALLED_ELSEWHERE.get(name) in valid:
        return _CALLED_ELSEWHERE[name]
    return nearest(name, valid)


def _mend(raw: dict[str, Any], key: Key) -> str | None:
    block, meant = _at(raw, key[:-1]), _meant(key)
    if meant is None or meant in block:
        return None
    block[meant] = block.pop(key[-1])
    return meant


def _describe(error: ErrorDetails, key: Key) -> str:
    kind, found = error["type"], error["input"]
    if kind == "extra_forbidden":
        if (meant := _meant(key)) == key[-1]:
            return "does not go with the other keys of this block; remove it"
        if meant is None and "params" in _valid_keys(key[:-1]):
            return f"unknown key; if it is a parameter of the model, write params: {{{key[-1]}: ...}}"
        return "unknown key" + suggest(meant or str(key[-1]), _valid_keys(key[:-1]))
    if kind == "missing":
        return "is required; add it"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if found is None or found == "":
        return "has no value; give one or remove the key (a value that starts with # needs quotes)"
    if kind == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"cannot be {found!r}" + suggest(
            _MODELS_CALLED_ELSEWHERE.get(str(found).lower(), str(found)), choices
        )
    if kind in ("model_type", "dict_type"):
        hint = f"; write, say, '{_EXAMPLES[str(key[-1])]}'" if key[-1] in _EXAMPLES else ""
        if kind == "model_type" and (keys := _valid_keys(key)):
            hint = f"; its keys are {listing(keys, 8)}"
        return f"needs a block of 'key: value' lines, but is {found!r:.60}{hint}"
    if key[-1] == "scale" and kind == "less_than_equal":
        return f"is a relative change, such as 0.025 for 2.5 %, but is {found!r}"
    if kind == "list_type":
        return f"needs a list, with one '- item' on each line, but is {found!r:.60}"
    if kind == "string_pattern_mismatch":
        return f"should be 'module:function', but is {found!r:.60}"
    if kind == "float_parsing":
        return f"should be a number, such as 0.5 or 1e-3, with no unit or comma, but is {found!r:.60}"
    if kind in ("too_short", "too_long"):
        limit = error["ctx"].get("min_length") or error["ctx"]["max_length"]
        size = error["ctx"]["actual_length"] or ("none" if kind == "too_short" else "more")
        return f"needs at {'least' if kind == 'too_short' else 'most'} {limit} item(s), but has {size}"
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
        # Closing the gap would renumber the later items, and their mistakes would show at the wrong line.
        return [_without_gone(value) for value in itertools.takewhile(lambda item: item is not _GONE, raw)]
    return raw
