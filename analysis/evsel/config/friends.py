"""Settings of friend trees: more branches for the same entries."""

from __future__ import annotations

import posixpath
from typing import Annotated, Self

from pydantic import Tag, model_validator

from evsel.config.base import Model, Text, setting, variant


class Friend(Model):
    """For each file, a tree with the same events in the same order. Without `folder` and `suffix`, in it."""

    tree: Text | None = setting("May be omitted where the friend's file holds only one.", None)
    folder: Text | None = setting("Where the friends' files are. Omitted: beside each file.", None)
    suffix: Text | None = setting(
        "Follows the file's stem: `_x` or `_x.root` finds `a_x.root` for `a.root`.", None
    )

    def path_for(self, path: str, folder: str | None) -> str:
        """The friend of a file, given the resolved `folder`.

        >>> Friend(tree="evsel", suffix="_evsel").path_for("/in/a.parquet", "/out")
        '/out/a_evsel.root'
        """
        if not (self.folder or self.suffix):
            return path
        beside, name = posixpath.split(path)
        stem, ending = posixpath.splitext(name)
        suffix = self.suffix or ""
        if not suffix.lower().endswith((".root", ".parquet", ".csv")):
            suffix += ".root" if self.tree else ending
        return posixpath.join(folder or beside, stem + suffix)

    @model_validator(mode="after")
    def _is_another_tree(self) -> Self:
        if not (self.tree or self.folder or self.suffix):
            raise ValueError("a friend needs a 'tree', a 'folder' or a 'suffix'")
        return self


Friends = Annotated[
    Annotated[Friend, Tag("<one")] | Annotated[list[Friend], Tag("<list")],
    variant(lambda value: "list" if isinstance(value, list) else "one"),
]
