"""Calls of the user's Python functions, on awkward arrays."""

from __future__ import annotations

import importlib
import importlib.machinery
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from evsel.arrays import Floats
from evsel.errors import Key, SettingsError, suggest
from evsel.expressions.graph import Graph, Node
from evsel.expressions.integers import magnitude
from evsel.expressions.particles import Pair, Particles, Term
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Lists


@dataclass(frozen=True)
class Call:
    """A function, and for each argument its fields (None for plain numbers) and whether it is a list."""

    key: Key
    name: str
    function: Callable[..., Any]
    arguments: tuple[tuple[tuple[str, ...] | None, bool], ...]


def bind_python(
    graph: Graph, key: Key, name: str, folders: Sequence[str], needs: Sequence[Term], per: Term | None
) -> Node:
    """The node of a `python:` define."""
    space = None if per is None or isinstance(per, Pair) else per.space
    if per is not None and space is None:
        raise ExpressionError("'per' must name a collection or a list")
    args: list[Node] = []
    arguments = []
    for need in needs:
        fields = None if isinstance(need, Node) else _fields(need)
        nodes = [need] if isinstance(need, Node) else list((fields or {}).values())
        own = next((node.space for node in nodes if node.space), None)
        args += [*([own] if own else []), *(graph.place(node, own) for node in nodes)]
        arguments.append((None if fields is None else tuple(fields), own is not None))
    call = Call(key, name, import_named(name, folders), tuple(arguments))
    return graph.add("python", [*args, *([space] if space else [])], "float", space, call)


def _fields(objects: Particles | Pair) -> dict[str, Node]:
    """The momentum, the charge and the defined fields. Passing all would read every branch."""
    added = objects.family.added if isinstance(objects, Particles) else ()
    fields = {}
    for name in dict.fromkeys(["pt", "eta", "phi", "mass", "charge", *added]):
        try:
            field = objects.field(name)
        except ExpressionError:
            continue
        assert isinstance(field, Node)
        fields[name] = field
    if not fields:
        raise ExpressionError(
            "an object without a momentum cannot be passed whole; list its fields under 'needs'"
        )
    return fields


def import_named(name: str, folders: Sequence[str]) -> Callable[..., Any]:
    """The function or class `module:name`, from these folders or from the installed packages."""
    module_name, _, function_name = name.partition(":")
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    # Bytecode is trusted by size and whole seconds, which a quick edit can leave unchanged.
    sys.dont_write_bytecode, writes_no_bytecode = True, sys.dont_write_bytecode
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise ExpressionError(
            f"cannot import {module_name!r} ({_describe(error)}); install it, or put it beside the YAML file"
        ) from error
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
    _refuse_namesake(module_name.partition(".")[0], folders)
    function: Callable[..., Any] | None = getattr(module, function_name, None)
    if not callable(function):
        public = [attribute for attribute in vars(module) if not attribute.startswith("_")]
        raise ExpressionError(
            f"no function or class {function_name!r} in {module_name}{suggest(function_name, public)}"
        )
    return function


def _refuse_namesake(top: str, folders: Sequence[str]) -> None:
    """Python keeps one module of each name, which need not be the user's."""
    own = importlib.machinery.PathFinder.find_spec(top, list(folders))
    loaded = getattr(sys.modules[top], "__file__", None)
    if own and own.origin and not (loaded and Path(loaded).resolve() == Path(own.origin).resolve()):
        raise ExpressionError(f"Python has already loaded another module {top!r}; rename {own.origin}")


def _describe(error: Exception) -> str:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__)[1:] if Path(frame.filename).is_file()
    ]
    frames = [frame for frame in frames if Path(frame.filename).parent.name != "importlib"]
    place = f" at {frames[0].filename}:{frames[0].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {error}"


def run_python(node: Node, n_events: int, *values: Any) -> Column:
    """Call the function, and check that it gives one number for each event or object."""
    call: Call = node.detail
    if n_events == 0:
        return Column(np.empty(0))
    remaining = iter(values)
    arguments = [_argument(fields, is_list, remaining, n_events) for fields, is_list in call.arguments]
    try:
        result = ak.Array(call.function(*arguments))
    except Exception as error:
        raise SettingsError.at(call.key, f"{call.name} failed: {_describe(error)}") from error
    if len(result) != n_events:
        raise SettingsError.at(call.key, f"{call.name} gave {len(result)} values for {n_events} events")
    if node.space is None and result.ndim != 1:
        raise SettingsError.at(call.key, f"{call.name} gave lists; name their collection, as in 'per: jets'")
    if node.space is not None:
        lengths = np.diff(next(remaining).offsets)
        if result.ndim != 2 or not np.array_equal(ak.fill_none(ak.num(result), 0), lengths):
            raise SettingsError.at(call.key, f"{call.name} must give one value for each object of 'per'")
        result = ak.flatten(result)
    return Column(_numbers(call, result))


def _numbers(call: Call, result: Any) -> Floats:
    try:
        values = np.ma.asarray(ak.to_numpy(result))
    except (TypeError, ValueError):
        values = None
    if values is None or values.dtype.kind not in "biuf":
        raise SettingsError.at(
            call.key, f"{call.name} must give numbers, but gave {result.type.content!s:.60}"
        )
    if values.dtype.kind in "iu" and magnitude(values.compressed()) > 2**53:
        raise SettingsError.at(
            call.key, f"{call.name} gave integers above 2^53, which would be rounded; use an expression"
        )
    return np.where(np.ma.getmaskarray(values), np.nan, values.data).astype(np.float64)


def _argument(fields: tuple[str, ...] | None, is_list: bool, values: Iterator[Any], n_events: int) -> Any:
    lists: Lists | None = next(values) if is_list else None

    def array(column: Column) -> Any:
        # A copy, so that a function that writes to its argument cannot change other results.
        # Narrow integers are widened, as they are in expressions, so that they do not wrap around.
        exact = column.integers() if column.data.dtype.kind in "iu" else column.data
        data = np.array(exact if column.unknown is None or exact.dtype.kind == "U" else column.floats())
        return ak.unflatten(data, np.diff(lists.offsets)) if lists else ak.Array(np.resize(data, n_events))

    return ak.zip({name: array(next(values)) for name in fields}) if fields else array(next(values))
