"""Where uproot gets the bytes of a file. Unlike its own sources, these lose nothing in a fork."""

from __future__ import annotations

import os
import queue
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import uproot

from evsel.events.formats.remote import Range, RemoteFile


class _Bytes(uproot.source.chunk.Source):  # type: ignore[misc]
    closed = False

    def _read(self, ranges: list[Range]) -> Sequence[bytes]:
        raise NotImplementedError

    def chunk(self, start: int, stop: int) -> Any:
        return self._chunks([(start, stop)])[0]

    def chunks(self, ranges: list[Range], notifications: queue.Queue[Any]) -> list[Any]:
        chunks = self._chunks(ranges)
        for chunk in chunks:
            notifications.put(chunk)
        return chunks

    def _chunks(self, ranges: list[Range]) -> list[Any]:
        return [
            uproot.source.chunk.Chunk(self, *span, uproot.source.futures.TrivialFuture(content))
            for span, content in zip(ranges, self._read(ranges), strict=True)
        ]


class LocalBytes(_Bytes):
    """A file on disk. Mapping it is slower, and would kill the process if the file shrank."""

    def __init__(self, path: str, **_: Any) -> None:
        super().__init__()
        self._file = Path(path).open("rb", buffering=0)  # noqa: SIM115 - uproot closes its source
        self._file_path, self._num_bytes = path, os.fstat(self._file.fileno()).st_size

    def _read(self, ranges: list[Range]) -> list[bytes]:
        # A damaged header can ask for any range.
        spans = [(start, min(stop, self._num_bytes)) for start, stop in ranges]
        return [os.pread(self._file.fileno(), max(stop - start, 0), start) for start, stop in spans]

    def __exit__(self, *_: object) -> None:
        self._file.close()


class RemoteBytes(_Bytes):
    """A file on a server. It notices if the file changes."""

    def __init__(self, remote: RemoteFile) -> None:
        super().__init__()
        self.remote, self._file_path, self._num_bytes = remote, remote.url, remote.size

    def _read(self, ranges: list[Range]) -> Sequence[bytes]:
        return self.remote.read(ranges)

    def __exit__(self, *_: object) -> None:
        self.remote.close()
