"""The files on the command line, as named samples."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from evsel.config.paths import files_of, is_file
from evsel.errors import EvselError

_ENDING = re.compile(r"(?i)(\.(root|parquet|parq|pq|csv|gz|bz2|txt|list))+(\.\d+)?$")
_COUNTER = re.compile(r"(.*?)(?:^|[-_.]+(?:part|job|file)?[-_]?)(\d+)(?:\.pool)?")
_ANONYMOUS = re.compile(r"(?i)[0-9a-f-]{12,}|tree|out(put)?|nano(aod)?|ntuple|events|DAOD_.*|")


@dataclass(frozen=True)
class Given:
    """A sample as the user gave it."""

    name: str
    role: str
    patterns: list[str]
    files: list[str]


def name_samples(arguments: Mapping[str, Sequence[str]]) -> list[Given]:
    """Make samples of the arguments of each role.

    `NAME=FILES` names one, and a folder or a pattern is one. Numbered files of one folder, as the shell
    gives them for `top_*.root`, are one; any other file is a sample of its own. All data are one.
    """
    groups = [
        (role, name, patterns)
        for role, texts in arguments.items()
        for name, patterns in _grouped(role, texts)
    ]
    counts = Counter(name for _, name, _ in groups)
    samples: dict[str, Given] = {}
    for role, name, patterns in groups:
        if counts[name] > 1:
            name = f"{Path(patterns[0]).absolute().parent.name}_{name}"
        if name in samples and samples[name].patterns == patterns:
            raise EvselError(f"{patterns[0]} is given as {samples[name].role} and as {role}; give it once")
        if name in samples:
            raise EvselError(f"two samples would be called {name!r}; name them, as in --{role} NAME=FILES")
        samples[name] = Given(name, role, patterns, files_of(*patterns))
    roles: dict[str, str] = {}
    for sample in samples.values():
        for file in sample.files:
            if (other := roles.setdefault(file, sample.role)) != sample.role and sample.role == "data":
                raise EvselError(f"{file} is given as {other} and as data; give it once")
    return list(samples.values())


def _grouped(role: str, texts: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    pairs = list(map(_named, texts))
    # Mass points such as signal_300 and signal_500 are not numbered files: a count starts at 0 or 1.
    counted = {(folder, stem) for _, text in pairs for folder, stem, n in [_numbered(text)] if n in (0, 1)}
    for name, text in pairs:
        folder, stem, _ = _numbered(text)
        if name or role == "data":
            groups["", name or "data"].append(text)
        elif _is_pattern(text):
            groups[text, _name_of(text, re.split(r"[*?\[]", _stem(text))[0])].append(text)
        else:
            groups[folder, _name_of(text, stem if (folder, stem) in counted else _stem(text))].append(text)
    return ((name, patterns) for (_, name), patterns in groups.items())


def _named(text: str) -> tuple[str | None, str]:
    match = None if is_file(Path(text)) else re.fullmatch(r"([^=/]+)=(.+)", text)
    name, path = (match[1], match[2]) if match else (None, text)
    is_folder = os.path.isdir(os.path.expanduser(path))  # noqa: PTH111, PTH112 - pathlib's raise on odd names
    return name, f"{path.rstrip('/')}/**/*.root" if is_folder else path


def _is_pattern(text: str) -> bool:
    return glob.has_magic(text) and not is_file(Path(text))


def _stem(text: str) -> str:
    return _ENDING.sub("", PurePosixPath(text).name)


def _numbered(text: str) -> tuple[str, str, int | None]:
    folder, match = text.rpartition("/")[0], _COUNTER.fullmatch(_stem(text))
    return (folder, match[1], int(match[2])) if match else (folder, _stem(text), None)


def _name_of(text: str, stem: str) -> str:
    """The file's name or, where that says nothing, its folder's."""
    folders = [part for part in Path(text).absolute().parent.parts[1:] if not glob.has_magic(part)]
    stem = stem.strip("-_. ")
    return folders[-1] if _ANONYMOUS.fullmatch(stem) and folders else stem or "sample"
