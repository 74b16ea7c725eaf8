"""Paths and patterns in the settings, to files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from evsel.errors import EvselError, Key, Problem, suggest

_SCHEMES = ("root://", "roots://", "xroot://", "xroots://", "https://", "http://")
_LIST_ENDINGS = (".txt", ".list")
_MOST_FAULTS = 5
_MOST_WRONG_LINES = 100
"""Beyond this the text is hardly a list, and a suggestion for each line would take long."""

_Found = tuple[list[str], list[str]]
"""Files, and what is wrong."""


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


def is_url(name: str) -> bool:
    """Whether a name is that of a file on a server."""
    return name[:9].lower().startswith(_SCHEMES)


def files_of(*patterns: str) -> list[str]:
    """The files that patterns from the command line match."""
    files, problems = find_files((), patterns, Path(), ())
    if problems:
        raise EvselError("\n".join(problem.message.split("; paths are")[0] for problem in problems))
    return files


def find_files(
    key: Key, patterns: Sequence[str], folder: Path, promised: Sequence[Path]
) -> tuple[list[str], list[Problem]]:
    """The files that paths, patterns, URLs and lists of them name, and what is wrong.

    `promised` files need not exist yet.
    """
    found: dict[str, None] = {}
    problems = []
    for index, pattern in enumerate(patterns):
        names, faults = _expand(pattern, folder, promised, may_be_list=True)
        repeated = []
        for name in names:
            if name in found:
                repeated.append(name)
            found[name] = None
        if faults[_MOST_FAULTS:]:
            faults[_MOST_FAULTS:] = ["further entries are wrong too"]
        if repeated:
            more = f" (and so are {len(repeated) - 1} more)" if repeated[1:] else ""
            faults.append(f"{repeated[0]} is listed twice{more}; list each file once")
        problems += [Problem((*key, index), fault) for fault in faults]
    return list(found), problems


def _expand(pattern: str, folder: Path, promised: Sequence[Path], *, may_be_list: bool) -> _Found:
    if is_url(url := os.path.expandvars(pattern)):
        fault = _fault_of_url(url)
        return ([], [fault]) if fault else ([url], [])
    path = locate(pattern, folder)
    matches = _matches(path, promised)
    names, faults = [], [] if matches else [why_absent(pattern, path)]
    for match in matches:
        if match not in promised and not is_file(match):
            faults.append(f"a link points to {match}, which does not exist")
        elif not match.name.lower().endswith(_LIST_ENDINGS):
            names.append(str(match))
        elif may_be_list:
            listed, wrong = _listed(match, promised)
            names += listed
            faults += wrong
        else:
            faults.append("a list cannot name another list; name both under 'files'")
    return names, faults


def _listed(path: Path, promised: Sequence[Path]) -> _Found:
    """A text file has a path, a pattern or a URL on each line. Paths start at its folder."""
    try:
        content = path.read_bytes()
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        return [], [f"{path} cannot be read as a list of files in UTF-8 ({error})"]
    names: list[str] = []
    faults: list[str] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#") and len(faults) < _MOST_WRONG_LINES:
            listed, wrong = _expand(line, path.parent, promised, may_be_list=False)
            names += listed
            faults += [f"{path.name}, line {number}: {f.replace('YAML file', 'list')}" for f in wrong]
    return names, faults if names or faults else [f"{path} lists no files; write one on each line"]


def _fault_of_url(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        is_whole = parts.hostname and parts.port != 0 and parts.path.strip("/")
    except ValueError:
        is_whole = False
    if unset := _unset_variable(url):
        return unset
    if not is_whole or not url.isprintable():
        return f"{url!r} is no URL of a file, such as root://host//path/a.root or https://host/path/a.root"
    if parts.password:
        return "a password in a URL would be recorded with the results; put it in ~/.netrc"
    if "*" in parts.path or parts.path.lower().endswith(_LIST_ENDINGS):
        return f"{url}: patterns and lists must be local; write each URL on a line of a .txt file"
    return None


def _unset_variable(text: str) -> str | None:
    unset = re.search(r"\$\{?(\w+)", os.path.expandvars(text))
    return unset and f"the environment variable {unset[1]} is not set; export it, or write the path out"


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
    if unset := _unset_variable(pattern):
        return unset
    if "://" in pattern:
        return "only event files can be URLs, and only root://, https:// or http://; copy the file"
    if "\\" in pattern:
        return f"no file matches {path}; write / between folders, as in " + pattern.replace("\\", "/")
    if _is_folder(path):
        return f"{path} is a folder; name its files, as in {pattern.rstrip('/')}/*.root"
    if not _is_folder(path.parent):
        return f"no file matches {path}; paths are relative to the YAML file that holds them"
    return f"no file matches {path}" + suggest(path.name, sorted(file.name for file in path.parent.glob("*")))
