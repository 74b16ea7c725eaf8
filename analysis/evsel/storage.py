"""Content digests, and files that are either whole or absent."""

from __future__ import annotations

import errno
import functools
import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import pydantic_core
from pydantic import TypeAdapter

from evsel.errors import EvselError

Record = TypeVar("Record")

_READING_LIBRARIES = "awkward correctionlib numba numpy pyarrow uproot"
_OTHER_LIBRARIES = (
    "hep_ml hepdata_lib iminuit jinja2 lightgbm matplotlib mplhep onnx pandas pyhf scikit_learn scipy skops "
    "umap_learn xgboost xgboost_cpu"
)


def digest(*parts: Any) -> str:
    """Name a content: records, settings and plain values. The order of a mapping's keys counts."""
    return hashlib.sha256(pydantic_core.to_json(parts, inf_nan_mode="constants")).hexdigest()[:20]


def file_digest(path: Path | str) -> str:
    """The SHA-256 of a file's content."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@functools.cache
def code_version() -> str:
    """A digest of evsel's files and its libraries' versions, so that nothing cached outlives its maker."""
    return digest(reading_version(), _installed(_OTHER_LIBRARIES))


@functools.cache
def reading_version() -> str:
    """As `code_version`, with only the libraries that event tables depend on."""
    root = Path(__file__).parent
    files = sorted(path for path in root.rglob("*.*") if "__pycache__" not in path.parts)
    own = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return digest(own, sys.version_info[:2], _installed(_READING_LIBRARIES))


def _installed(libraries: str) -> list[str]:
    """Names and versions, from the names of their folders: `importlib.metadata` takes far longer."""
    found: dict[str, str] = {}
    for folder in filter(os.path.isdir, sys.path):
        with suppress(OSError):
            for entry in sorted(os.listdir(folder)):  # noqa: PTH208
                if entry.endswith((".dist-info", ".egg-info")):
                    found.setdefault(entry.partition("-")[0].lower(), entry.lower())
    return [found[name] for name in libraries.split() if name in found]


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Give a scratch path to write a file or a folder to; it becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch, old = (path.with_name(f".{uuid.uuid4().hex}{path.suffix}") for _ in range(2))
    try:
        yield scratch
        if path.is_dir():
            path.replace(old)  # Deleted in place, it would be half a folder for a moment.
        scratch.replace(path)
    finally:
        _remove(scratch)
        _remove(old)


def remove_scratch(folder: Path) -> None:
    """Delete what a killed process was writing there."""
    for path in folder.glob("." + "[0-9a-f]" * 32 + "*"):
        _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextmanager
def plain_when_full() -> Iterator[None]:
    """Turn a lack of space into a message, whichever library met it."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(error, DiskFullError):
            if full := DiskFullError.shown_by(str(cause)):
                raise full from error
            cause = cause.__cause__ or cause.__context__
        raise


class DiskFullError(EvselError):
    """The disk, a quota or a limit on the size of files stopped a write."""

    @classmethod
    def shown_by(cls, text: str) -> DiskFullError | None:
        """The error, if a library's message names one of these causes."""
        for cause in map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
            if cause in text:
                return cls(
                    f"cannot write in {Path.cwd()}: {cause}; make room and run the same command again. "
                    "The steps that finished are kept."
                )
        return None


def save(record: Any, path: Path) -> None:
    """Write a record as JSON."""
    with atomically(path) as scratch:
        scratch.write_bytes(pydantic_core.to_json(record, by_alias=True, inf_nan_mode="constants"))


def load(kind: type[Record], path: Path) -> Record:
    """Read a record that `save` wrote."""
    record: Record = _adapter(kind).validate_python(json.loads(path.read_bytes()))
    return record


_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)
