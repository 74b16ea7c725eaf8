"""The settings reference, made from the models: `python -m evsel.config.reference` writes it."""

from __future__ import annotations

import argparse
import inspect
import json
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from evsel.config.analysis import Analysis
from evsel.config.base import Expression, Model, OneOrMore
from evsel.config.yamlfile import MAX_BYTES, MAX_DEPTH, MAX_VALUES

_HEAD = f"""\
# Settings

<!-- Generated from the models by `python -m evsel.config.reference`; edit their descriptions. -->

Settings are YAML 1.2. `evsel check CONFIG` reports mistakes with file, line and key.
[Expressions](expressions.md) has the language of cuts, variables and objects.

| subject | rule |
| --- | --- |
| paths | Relative to the file that holds them. `${{VAR}}` and `~` expand. |
| quotes | Needed for an expression that starts with `!` or a back quote, holds `: ` or ` #`, \
or has a comma or square bracket inside `[...]` or `{{...}}`. |
| keys | Always text, so `no` and `2018` are names. An unknown or repeated key is an error. |
| empty values | An empty block is allowed; any other key needs a value. `null` unsets an optional key. |
| reuse | Anchors, aliases and `<<` work. |
| `extends` | Names one or more analysis files to start from. Blocks are merged, `null` removes a key, \
`{{}}` empties a block, and a list, a value or a file of samples replaces the inherited one. |
| overrides | `--config key=value` replaces a value, and is merged into a block. |
| limits | {MAX_BYTES:,} bytes, {MAX_VALUES:,} values and {MAX_DEPTH} levels in a file. |
"""
_PLAIN = {str: "text", float: "number", int: "integer", bool: "true or false", Any: "any value"}
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def reference() -> str:
    """The page, in Markdown."""
    return "\n".join([_HEAD, *map(_section, dict.fromkeys(_models(Analysis)))])


def _models(annotation: Any) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
        for field in annotation.model_fields.values():
            yield from _models(field.annotation)
    for argument in typing.get_args(annotation):
        yield from _models(argument)


def _section(model: type[Model]) -> str:
    lines = [f"## {model.__name__}", "", inspect.getdoc(model) or "", ""]
    lines += ["| key | type | default | meaning |", "| --- | --- | --- | --- |"]
    own = inspect.get_annotations(model)
    for name, field in sorted(model.model_fields.items(), key=lambda item: item[0] not in own):
        kind = _annotated(field.annotation, field.metadata)
        lines.append(f"| `{field.alias or name}` | {kind} | {_default(field)} | {field.description} |")
    return "\n".join([*lines, ""])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, Model) or field.default in (None, [], {}):
        return ""
    return "`" + json.dumps(field.default).replace('"', "") + "`"


def _annotated(annotation: Any, metadata: list[Any]) -> str:
    if typing.get_args(Expression)[-1] in metadata:
        return "expression"
    kind = _kind(annotation)
    if OneOrMore in metadata:
        kind = kind.replace("list of", "one or a list of", 1)
    constraints = [each for item in metadata for each in getattr(item, "metadata", [item])]
    bounds = [
        f"{sign} {getattr(constraint, name)}"
        for name, sign in _BOUNDS.items()
        for constraint in constraints
        if hasattr(constraint, name)
    ]
    return f"{kind} ({', '.join(bounds)})" if bounds else kind


def _kind(annotation: Any) -> str:
    origin, args = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _annotated(args[0], list(args[1:]))
    if origin is typing.Literal:
        return ", ".join(f"`{choice}`" for choice in args)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(_kind(arg) for arg in args if arg is not type(None))
    if origin is list:
        return f"list of {_kind(args[0])}"
    if origin is tuple:
        return f"[{', '.join(map(_kind, args))}]"
    if origin is dict:
        return f"name: {_kind(args[1])}"
    return _PLAIN.get(annotation) or f"[{annotation.__name__}](#{annotation.__name__.lower()})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the settings reference.")
    parser.add_argument("page", nargs="?", type=Path, default=Path("docs/settings.md"))
    parser.parse_args().page.write_text(reference(), encoding="utf-8")
