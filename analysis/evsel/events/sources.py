"""Open an event file of any format."""

from __future__ import annotations

import gc
import itertools
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from evsel.config.paths import is_url
from evsel.events.formats.arrow import CsvSource, ParquetSource
from evsel.events.formats.remote import open_remote
from evsel.events.formats.root import open_remote_root, open_root
from evsel.events.formats.source import Source, reading

_ENDINGS: dict[str, type[CsvSource | ParquetSource]] = {
    **dict.fromkeys((".csv", ".csv.gz", ".csv.bz2"), CsvSource),
    **dict.fromkeys((".parquet", ".parq", ".pq"), ParquetSource),
}
_MOST_FORGOTTEN = 100
_n_opened = itertools.count(1)


def is_divisible(name: str) -> bool:
    """Whether a part of a file can be read without all the rest."""
    ending = _ending(name)
    return ending is None or (_ENDINGS[ending] is ParquetSource and not is_url(name))


def open_source(name: Path | str, tree: str | None) -> Source:
    """Open a path or a URL: Parquet or CSV by its ending, otherwise ROOT."""
    # uproot's objects refer to each other, so a file that is no longer used stays open until a collection.
    if next(_n_opened) % _MOST_FORGOTTEN == 0:
        gc.collect()
    name, ending = str(name), _ending(str(name))
    with reading():
        if not is_url(name):
            return _ENDINGS[ending](Path(name)) if ending else open_root(Path(name), tree)
        return _download(name, ending) if ending else open_remote_root(open_remote(name), tree)


def _ending(name: str) -> str | None:
    path = (urlsplit(name).path if is_url(name) else name).lower()
    return next(filter(path.endswith, _ENDINGS), None)


def _download(url: str, ending: str) -> Source:
    """A table's identity is a digest of its content, so all of it is needed anyway."""
    with closing(open_remote(url)) as remote, tempfile.NamedTemporaryFile(suffix=ending) as copy:
        copy.writelines(remote.blocks())
        copy.flush()
        source = _ENDINGS[ending](Path(copy.name))
        assert source.identity  # It is found while the copy has a name; the open source outlives that.
        return source
