"""ROOT files, through uproot."""

from __future__ import annotations

import functools
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import uproot

from evsel.errors import listing, suggest
from evsel.events.formats.remote import RemoteFile
from evsel.events.formats.root_bytes import LocalBytes, RemoteBytes
from evsel.events.formats.source import FileError, Source, TreeError, reading
from evsel.expressions.schema import Branch
from evsel.expressions.values import Column, Stored

# Neither has a public switch. libdeflate is about twice as fast as zlib, and the class names of a tree's
# branches, which uproot tidies anew for each, take a fifth of the time to open it.
uproot.compression._DecompressZLIB.library = "deflate"
uproot.model.classname_regularize = functools.cache(uproot.model.classname_regularize)

TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


class _RootSource(Source):
    def __init__(self, path: Path, directory: Any, tree_name: str) -> None:
        self.path, self.directory, self.tree_name = path, directory, tree_name
        self.tree = directory[tree_name]
        self.n_entries = int(self.tree.num_entries)
        self.remote: RemoteFile | None = getattr(directory.file.source, "remote", None)

    @cached_property
    def identity(self) -> str:
        if (uuid := self.directory.file.uuid).int:
            return str(uuid.hex)
        return self.remote.digest()[:32] if self.remote else super().identity


class _TreeSource(_RootSource):
    @cached_property
    def _branches(self) -> dict[str, tuple[Any, str | None]]:
        """Each branch under its path and its own name, and each leaf of a leaf list as `branch.leaf`."""
        by_path = dict(self.tree.iteritems(recursive=True))
        by_name = {branch.name: branch for branch in reversed(by_path.values())}
        found: dict[str, tuple[Any, str | None]] = {}
        for name, branch in (by_name | by_path).items():
            leaves = branch.member("fLeaves")
            if len(leaves) > 1:
                found |= {f"{name}.{leaf.member('fName')}": (branch, leaf.member("fName")) for leaf in leaves}
            else:
                found[name] = branch, None
        return found

    @property
    def names(self) -> Collection[str]:
        return self._branches.keys()

    def boundaries(self, names: Collection[str]) -> list[int]:
        offsets = [self._branches[name][0].entry_offsets for name in names]
        return [int(entry) for entry in min(offsets, key=len, default=[])]

    def _form(self, name: str) -> Any:
        branch, leaf = self._branches[name]
        form = branch.interpretation.awkward_form(branch.file)
        return form.content(leaf) if leaf else form

    def _counter(self, name: str) -> str | None:
        counter = self._branches[name][0].count_branch
        # uproot gives each list that it writes a counter of its own, which says nothing about the others.
        return None if counter is None or counter.name == f"n{name}" else str(counter.name)

    def read(self, branch: Branch, start: int, stop: int) -> Stored:
        """Plain numbers are taken straight from uproot's baskets, without its detour through awkward."""
        if self.remote:  # uproot asks for all the baskets at once
            return super().read(branch, start, stop)
        stored, leaf = self._branches[branch.name]
        how = stored.interpretation
        is_jagged = isinstance(how, uproot.AsJagged) and how.header_bytes == 0
        item = how.content if is_jagged else how
        if leaf or start == stop or type(item) is not uproot.AsDtype or item.from_dtype.kind not in "biuf":
            return super().read(branch, start, stop)
        with reading():
            return _from_baskets(stored, item, start, stop, is_jagged=is_jagged) or super().read(
                branch, start, stop
            )

    def _array(self, name: str, start: int, stop: int) -> Any:
        branch, leaf = self._branches[name]
        array = branch.array(entry_start=start, entry_stop=stop, array_cache=None)
        return array[leaf] if leaf else array


def _from_baskets(branch: Any, item: Any, start: int, stop: int, *, is_jagged: bool) -> Stored | None:
    """None where the baskets are not as usual."""
    edges, size = branch.entry_offsets, item.from_dtype.itemsize
    offsets, parts = np.zeros(stop - start + 1 if is_jagged else 1, np.int64), []
    if edges[-1] < stop:
        return None
    for number in range(bisect_right(edges, start) - 1, bisect_left(edges, stop)):
        basket, first = branch.basket(number), edges[number]
        values, ends = basket.data.view(item.from_dtype), basket.byte_offsets
        low, high = max(start, first) - first, min(stop, edges[number + 1]) - first
        if (len(values) if ends is None else len(ends) - 1) != edges[number + 1] - first or is_jagged == (
            ends is None
        ):
            return None
        if is_jagged:
            ends, place = ends[low : high + 1] // size, first + low - start
            np.add(ends, offsets[place] - ends[0], out=offsets[place : place + len(ends)])
            low, high = ends[0], ends[-1]
        parts.append(values[low:high])
    return Stored(
        Column(np.concatenate(parts, dtype=item.to_dtype.newbyteorder("="))), offsets if is_jagged else None
    )


class _NtupleSource(_RootSource):
    @cached_property
    def _fields(self) -> dict[str, Any]:
        """Each field under its dotted path. The ntuple's own `keys()` takes seconds on a wide one."""
        records = self.tree.field_records
        paths: list[str] = []
        for number, record in enumerate(records):
            parent = "" if record.parent_field_id == number else paths[record.parent_field_id]
            is_anonymous = parent and record.field_name == "_0"
            paths.append(parent if is_anonymous else f"{parent}.{record.field_name}".removeprefix("."))
        return dict(reversed(list(zip(paths, self.tree.all_fields, strict=True))))

    @property
    def names(self) -> Collection[str]:
        return self._fields.keys()

    def boundaries(self, names: Collection[str]) -> list[int]:
        return [int(cluster.num_first_entry) for cluster in self.tree.cluster_summaries]

    def _form(self, name: str) -> Any:
        return self._array(name, 0, 0).layout.form

    def _array(self, name: str, start: int, stop: int) -> Any:
        return self._fields[name].array(entry_start=start, entry_stop=stop, array_cache=None)


def open_tree(path: Path, directory: Any, tree: str | None) -> Source:
    """One tree of an open ROOT file; its highest cycle."""
    tree = tree and tree.strip("/")
    if tree is None or tree not in directory or directory.classname_of(tree) not in TREE_CLASSES:
        trees = directory.keys(filter_classname=TREE_CLASSES, cycle=False)
        if tree is not None:
            raise TreeError(
                f"no tree {tree!r}{suggest(tree, trees)} (the trees are: {listing(trees, 12) or 'none'})"
            )
        if len(trees) != 1:
            raise TreeError(f"name one with 'tree:'; the trees are: {listing(trees, 12) or 'none'}", trees)
        tree = trees[0]
    kind = _NtupleSource if directory.classname_of(tree) == "ROOT::RNTuple" else _TreeSource
    return kind(path, directory, tree)


def open_root(path: Path, tree: str | None) -> Source:
    """One tree of a ROOT file."""
    directory = uproot.open({path: None}, handler=LocalBytes, array_cache=None)
    _refuse_short(directory, path.stat().st_size)
    return open_tree(path, directory, tree)


def open_remote_root(remote: RemoteFile, tree: str | None) -> Source:
    """One tree of a ROOT file on a server."""

    class Handler(RemoteBytes):
        def __init__(self, *_: Any, **__: Any) -> None:
            super().__init__(remote)

    directory = uproot.open({remote.url: None}, handler=Handler, array_cache=None)
    _refuse_short(directory, remote.size)
    return open_tree(Path(remote.url), directory, tree)


def _refuse_short(directory: Any, size: int) -> None:
    if size < directory.file.fEND:
        raise FileError(f"is cut short, at {size:,} of {directory.file.fEND:,} bytes; copy the file again")
