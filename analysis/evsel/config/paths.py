"""Paths and patterns in the settings, to files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from evsel.errors import Key, Problem, suggest


def locate(text: str, folder: Path) -> Path:
    """Expand `${VAR}` and `~`, and take a relative path from `folder`."""
    # Unlike pathlib's, these functions leave an unknown user or a loop of links for the caller to report.
    expanded = os.path.expanduser(os.path.expandvars(text.replace("\0", "\\0")))  # noqa: PTH111
    return Path(os.path.realpath(folder / expanded))


def is_file(path: Path) -> bool:
    """Whether a file is there; false also for a name that the system refuses."""
    return os.path.isfile(path)  # noqa: PTH113


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def find_files(
    key: Key, patterns: Sequence[str], folder: Path, promised: Sequence[Path]
) -> tuple[list[str], list[Problem]]:
    """The files that the patterns match, and what is wrong. `promised` files need not exist yet."""
    found: dict[Path, None] = {}
    problems = []
    for index, pattern in enumerate(patterns):
        path = locate(pattern, folder)
        matches = _matches(path, promised)
        if not matches:
            problems.append(Problem((*key, index), why_absent(pattern, path)))
        repeated = []
        for match in matches:
            if match in found:
                repeated.append(match)
            elif match not in promised and not is_file(match):
                problems.append(Problem((*key, index), f"a link points to {match}, which does not exist"))
            else:
                found[match] = None
        if repeated:
            more = f" (and so are {len(repeated) - 1} more)" if repeated[1:] else ""
            problems.append(
                Problem((*key, index), f"{repeated[0]} is listed twice{more}; list each file once")
            )
    return [str(path) for path in found], problems


def _matches(path: Path, promised: Sequence[Path]) -> list[Path]:
    if path in promised or is_file(path):
        return [path]
    # Folders that exist are taken as they are spelt, so that brackets in their names are no pattern.
    root = next(parent for parent in (*path.parents, path) if _is_folder(parent))
    pattern = str(path.relative_to(root))
    if expected := [file for file in promised if file.match(str(Path(glob.escape(str(root)), pattern)))]:
        return expected
    names = set(glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207 - pathlib's finds hidden files
    return sorted(Path(os.path.realpath(root / name)) for name in names if not _is_folder(root / name))


def why_absent(pattern: str, path: Path) -> str:
    """The message for a path or pattern that finds no file."""
    if unset := re.search(r"\$\{?(\w+)", os.path.expandvars(pattern)):
        return f"the environment variable {unset[1]} is not set; export it, or write the path out"
    if "://" in pattern:
        return "only local files are read; copy the file, or use a mounted path"
    if _is_folder(path):
        return f"{path} is a folder; name its files, as in {pattern.rstrip('/')}/*.root"
    if not _is_folder(path.parent):
        return f"no file matches {path}; paths are relative to the YAML file that holds them"
    return f"no file matches {path}" + suggest(path.name, sorted(file.name for file in path.parent.glob("*")))
