"""Open an event file of any format."""

from __future__ import annotations

from pathlib import Path

from evsel.events.formats.arrow import CsvSource, ParquetSource
from evsel.events.formats.root import open_root
from evsel.events.formats.source import Source, reading


def is_csv(path: Path) -> bool:
    """Whether a file is text, which can only be read whole."""
    return path.name.lower().endswith((".csv", ".csv.gz", ".csv.bz2"))


def open_source(path: Path, tree: str | None) -> Source:
    """Open a file: Parquet or CSV by its ending, otherwise ROOT."""
    with reading():
        if path.suffix.lower() in (".parquet", ".parq", ".pq"):
            return ParquetSource(path)
        return CsvSource(path) if is_csv(path) else open_root(path, tree)
