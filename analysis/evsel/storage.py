"""Content digests, and files that are either whole or absent."""

from __future__ import annotations

import functools
import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pydantic_core
from pydantic import TypeAdapter

Record = TypeVar("Record")


def digest(*parts: Any) -> str:
    """Name a content: records, settings and plain values. The order of a mapping's keys counts."""
    return hashlib.sha256(pydantic_core.to_json(parts, inf_nan_mode="constants")).hexdigest()[:20]


def file_digest(path: Path | str) -> str:
    """The SHA-256 of a file's content."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@functools.cache
def code_version() -> str:
    """A digest of evsel's own files, so that nothing cached outlives the code that made it."""
    root = Path(__file__).parent
    files = sorted(path for path in root.rglob("*.*") if "__pycache__" not in path.parts)
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:20]


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Give a scratch path to write a file or a folder to; it becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        if path.is_dir():
            shutil.rmtree(path)
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def save(record: Any, path: Path) -> None:
    """Write a record as JSON."""
    with atomically(path) as scratch:
        scratch.write_bytes(pydantic_core.to_json(record, by_alias=True, inf_nan_mode="constants"))


def load(kind: type[Record], path: Path) -> Record:
    """Read a record that `save` wrote."""
    record: Record = _adapter(kind).validate_python(json.loads(path.read_bytes()))
    return record


_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)
