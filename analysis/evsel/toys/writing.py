"""Write ROOT files that are whole or absent, and that keep their identity when written again."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from evsel.arrays import Array, Integers
from evsel.storage import atomically


@contextmanager
def new_file(path: Path, *, identity: str, **options: Any) -> Iterator[Any]:
    """Open a ROOT file for writing, with the `options` of `uproot.recreate`.

    Its UUID follows from its name and from `identity`, which should spell all that decides its events.
    Events without an id are placed in folds by that UUID, so a random one would change results.
    """
    fixed = uuid.uuid5(uuid.NAMESPACE_OID, f"evsel.toys/{identity}/{path.name}")
    with (
        atomically(path) as scratch,
        uproot.recreate(scratch, uuid_function=lambda: fixed, **options) as file,
    ):
        yield file


def append_to_tree(file: Any, tree: str, branches: Mapping[str, Any]) -> None:
    """Add one basket to each branch of a TTree, creating the tree at the first call."""
    if tree not in file:
        file.mktree(tree, {name: ak.type(array).content for name, array in branches.items()})
    file[tree].extend(branches)


def write_classes(
    folder: Path, names: Sequence[str], classes: Integers, branches: Mapping[str, Array], *, identity: str
) -> None:
    """Write the rows of class `i` to `Events` in `names[i].root`, with the row's number as `event`."""
    for index, name in enumerate(names):
        rows = np.flatnonzero(classes == index)
        with new_file(folder / f"{name}.root", identity=identity) as file:
            append_to_tree(
                file, "Events", {key: array[rows] for key, array in branches.items()} | {"event": rows}
            )
