"""The files outside the settings whose change must be noticed: inputs, and the user's Python code."""

from __future__ import annotations

import functools
import importlib.machinery
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from evsel.config.paths import is_url
from evsel.config.selection import PythonDefine
from evsel.events.formats.remote import remote_state
from evsel.expressions.definitions import Definitions
from evsel.storage import file_digest


def file_state(path: str) -> tuple[str, int, int, int]:
    """What changes whenever a file's content does, found without opening it."""
    if is_url(path):
        return remote_state(path)
    status = Path(path).stat()
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@functools.lru_cache(maxsize=256)
def digest_of(state: tuple[str, int, int, int]) -> str:
    """The digest of the file in a `file_state`. Each sample asks for the same few large files."""
    return file_digest(state[0])


def user_code(definitions: Definitions) -> list[Path]:
    """The files of the user's Python functions."""
    defines = [define for _, define in definitions.defines.values() if isinstance(define, PythonDefine)]
    return code_of([define.python for define in defines], [*definitions.folders, *sys.path])


def code_of(import_paths: Iterable[str], folders: Sequence[str]) -> list[Path]:
    """The modules that lie in these folders, and the Python files beside them, which they may import."""
    files: set[Path] = set()
    for path in import_paths:
        spec = importlib.machinery.PathFinder.find_spec(path.partition(":")[0].partition(".")[0], folders)
        if spec is None:
            continue
        for package in spec.submodule_search_locations or []:
            files.update(Path(package).rglob("*.py"))
        if spec.origin:
            files.update(Path(spec.origin).parent.glob("*.py"))
    return sorted(files)
