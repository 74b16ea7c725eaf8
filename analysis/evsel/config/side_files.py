"""The files that are read beside the events: corrections, lists of good luminosity and friend trees."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from evsel.config.analysis import Analysis
from evsel.config.friends import Friend
from evsel.config.origins import Origins
from evsel.config.paths import is_file, locate, why_absent
from evsel.errors import Key, Problem, listing, spell_key


def friends_of(analysis: Analysis, sample: str) -> dict[Key, Friend]:
    """A sample's friends, by the keys that they stand at."""
    own = analysis.samples[sample].friends
    key: Key = ("friends",) if own is None else ("samples", sample, "friends")
    friends = analysis.friends if own is None else own
    return (
        {(*key, i): each for i, each in enumerate(friends)} if isinstance(friends, list) else {key: friends}
    )


def find_side_files(
    analysis: Analysis, files: Mapping[str, Sequence[str]], origins: Origins
) -> tuple[dict[str, str], list[Problem]]:
    """The absolute path of each file, or folder of friends, by its block's spelt key; and what is wrong."""
    found, problems = {}, []
    for key, text in _named_files(analysis):
        path = locate(text, origins.folder((*key, "file")))
        if is_file(path):
            found[spell_key(key)] = str(path)
        else:
            problems.append(Problem(key, why_absent(text, path)))
    owners: dict[tuple[Key, str], str] = {}
    for sample, paths in files.items():
        for key, friend in friends_of(analysis, sample).items():
            if friend.folder:
                is_url, start = "://" in friend.folder, origins.folder((*key, "folder"))
                folder = os.path.expandvars(friend.folder) if is_url else locate(friend.folder, start)
                found[spell_key(key)] = str(folder)
            pairs = {path: friend.path_for(path, found.get(spell_key(key))) for path in paths}
            problems += _check_friends(key, pairs, owners)
    return found, problems


def _named_files(analysis: Analysis) -> Iterator[tuple[Key, str]]:
    for key, block in analysis.with_eras.items():
        for name, correction in block.corrections.items():
            yield (*key, "corrections", name), correction.file
        if block.good_luminosity:
            yield (*key, "good_luminosity"), block.good_luminosity.file


def _check_friends(key: Key, pairs: dict[str, str], owners: dict[tuple[Key, str], str]) -> Iterator[Problem]:
    elsewhere = [friend for path, friend in pairs.items() if friend != path and "://" not in friend]
    if absent := [friend for friend in elsewhere if not os.path.isfile(friend)]:  # noqa: PTH113
        yield Problem(key, f"no file {listing(absent, 3)}; each file needs its friend, FOLDER/<stem><suffix>")
    for path, friend in pairs.items():
        if (owner := owners.setdefault((key, friend), path)) != path:
            message = f"{friend} would be the friend of both {owner} and {path}; omit 'folder', or rename one"
            yield Problem(key, message)
            return
