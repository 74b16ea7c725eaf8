"""Files on XRootD and HTTP servers: their state, and ranges of their bytes."""

from __future__ import annotations

import hashlib
import importlib
import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from evsel.config.paths import is_url
from evsel.errors import EvselError
from evsel.parallel import in_threads

Range = tuple[int, int]
State = tuple[str, int, int, int]
"""The URL, the size, and digests of the first bytes and of the server's stamp."""

TIMEOUT_VARIABLE = "EVSEL_TIMEOUT_S"
_CONNECTIONS = 8
_HEAD_BYTES = 1024
_BLOCK_BYTES = 32_000_000
_CHANGED = "changed on the server during the run; run again"

_states: dict[str, State] = {}
_silent: dict[str, str] = {}
"""How servers stopped answering. Waiting again for each of their files could take hours."""


class RemoteError(EvselError):
    """A file that its server does not give. The caller adds the URL."""


def look_up(names: Iterable[str]) -> None:
    """Ask anew, and side by side, for the state of those names that are URLs."""
    if urls := list(dict.fromkeys(filter(is_url, names))):
        _silent.clear()
        for url in urls:
            _states.pop(url, None)
        in_threads(remote_state, urls, cores=_CONNECTIONS, title="Looking up files")


def remote_state(url: str) -> State:
    """What changes whenever the file's content does, as of the last `look_up`."""
    if url not in _states:
        try:
            open_remote(url).close()
        except RemoteError as error:
            raise EvselError(str(error) if str(error) in _silent.values() else f"{url}: {error}") from error
    return _states[url]


def open_remote(url: str) -> RemoteFile:
    """Open a file for reading. It must be the one that was looked up."""
    file = _HttpFile(url) if url.lower().startswith("http") else _XrootdFile(url)
    if _states.setdefault(url, file.state) != file.state:
        raise RemoteError(_CHANGED)
    return file


class RemoteFile(ABC):
    """An open file on a server."""

    size: int
    _stamp: str
    """The server's time of modification or tag, if it gives one."""

    def __init__(self, url: str) -> None:
        self.url, self.timeout = url, _timeout()
        with self._asking():
            head = self._open()
        # A ROOT file's header holds its UUID, its length and its time of modification, and unlike the
        # server's stamp it is the same in every replica.
        stamp = "" if head.startswith(b"root\0") else self._stamp or self.digest()
        self.state: State = (url, self.size, _number(head), _number(stamp.encode()))

    def read(self, ranges: Sequence[Range]) -> list[bytes]:
        """The bytes of each range, in as few round trips as the protocol allows."""
        ranges = [(min(int(start), self.size), min(int(stop), self.size)) for start, stop in ranges]
        with self._asking():
            found = iter(self._read([(start, stop) for start, stop in ranges if start < stop]))
        parts = [next(found) if start < stop else b"" for start, stop in ranges]
        if [len(part) for part in parts] != [stop - start for start, stop in ranges]:
            raise RemoteError(_CHANGED)
        return parts

    def blocks(self) -> Iterator[bytes]:
        """The whole content."""
        for start in range(0, self.size, _BLOCK_BYTES):
            yield from self.read([(start, start + _BLOCK_BYTES)])

    def digest(self) -> str:
        """The SHA-256 of the content."""
        content = hashlib.sha256()
        for block in self.blocks():
            content.update(block)
        return content.hexdigest()

    @contextmanager
    def _asking(self) -> Iterator[None]:
        server = urlsplit(self.url).netloc
        if server in _silent:
            raise RemoteError(_silent[server])
        try:
            yield
        except ConnectionError as error:
            message = (
                f"the server does not answer a request for {self.url} ({error}); run again when it is "
                f"back, or set {TIMEOUT_VARIABLE} to wait longer than {self.timeout} s"
            )
            raise RemoteError(_silent.setdefault(server, message)) from error

    @abstractmethod
    def _open(self) -> bytes:
        """Find `size` and `_stamp`, and give the first bytes."""

    @abstractmethod
    def _read(self, ranges: list[Range]) -> list[bytes]: ...

    @abstractmethod
    def close(self) -> None:
        """End the connection."""


class _HttpFile(RemoteFile):
    def _open(self) -> bytes:
        import requests
        from urllib3.util import Retry

        retry = Retry(2, read=False, status_forcelist=(429, 502, 503), backoff_factor=0.5)
        retry.respect_retry_after_header = retry.raise_on_status = False
        self._session = requests.Session()
        self._session.headers["Accept-Encoding"] = "identity"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        self._seen: dict[str, tuple[int, str]] = {}
        try:
            head = self._get((0, _HEAD_BYTES))
        except BaseException:
            self.close()
            raise
        ((self.size, self._stamp),) = self._seen.values()
        return head

    def _read(self, ranges: list[Range]) -> list[bytes]:
        if len(ranges) == 1:
            return [self._get(ranges[0])]
        return in_threads(self._get, ranges, cores=_CONNECTIONS)

    def _get(self, span: Range) -> bytes:
        import requests

        wanted = {"Range": f"bytes={span[0]}-{span[1] - 1}"}
        try:
            with self._session.get(self.url, headers=wanted, timeout=self.timeout, stream=True) as answer:
                self._check(answer, span[0])
                return bytes(answer.content)
        except requests.exceptions.SSLError as error:
            raise RemoteError(
                f"no secure connection ({_innermost(error)}); name the file or folder of the authorities "
                "that you trust in REQUESTS_CA_BUNDLE"
            ) from error
        except OSError as error:
            raise ConnectionError(_innermost(error)) from error

    def _check(self, answer: Any, start: int) -> None:
        if not answer.ok:
            raise RemoteError(f"the server answers {answer.status_code} {answer.reason}; check the URL")
        sent = re.fullmatch(rf"bytes {start}-\d+/(\d+)", answer.headers.get("Content-Range", ""))
        if answer.status_code != 206 or not sent:
            raise RemoteError("the server does not send parts of a file (range requests); copy the file")
        state = int(sent[1]), answer.headers.get("ETag") or answer.headers.get("Last-Modified", "")
        # Each replica that a redirection leads to has its own stamp.
        if self._seen.setdefault(answer.url.partition("?")[0], state) != state:
            raise RemoteError(_CHANGED)

    def close(self) -> None:
        self._session.close()


class _XrootdFile(RemoteFile):
    _MOST_RANGES, _LONGEST_RANGE = 1024, 262_128
    """What every server takes in one vector read."""

    def _open(self) -> bytes:
        # By default the client tries a dead server for ten minutes, and looks at its clock every 15 s.
        waits = {"CONNECTIONWINDOW": min(self.timeout, 10), "CONNECTIONRETRY": 2, "TIMEOUTRESOLUTION": 1}
        for name, value in waits.items():
            os.environ.setdefault(f"XRD_{name}", str(value))
        try:
            client = importlib.import_module("XRootD.client")
        except ImportError as error:
            raise RemoteError("reading root:// needs the XRootD client: pip install xrootd") from error
        self._file = client.File()
        self._call(self._file.open, self.url, client.flags.OpenFlags.READ)
        status = self._call(self._file.stat)
        self.size, self._stamp = status.size, str(status.modtime)
        return bytes(self._call(self._file.read, 0, _HEAD_BYTES))

    def _read(self, ranges: list[Range]) -> list[bytes]:
        step = self._LONGEST_RANGE
        pieces = [(at, min(step, stop - at)) for start, stop in ranges for at in range(start, stop, step)]
        found = (
            chunk.buffer
            for first in range(0, len(pieces), self._MOST_RANGES)
            for chunk in self._call(self._file.vector_read, pieces[first : first + self._MOST_RANGES])
        )
        return [b"".join(islice(found, math.ceil((stop - start) / step))) for start, stop in ranges]

    def _call(self, request: Any, *arguments: Any) -> Any:
        status, answer = request(*arguments, timeout=self.timeout)
        if status.ok:
            return answer
        reason = " ".join(status.message.split())
        # The client's codes for sockets, for a request that expired, and for a handshake.
        if 100 <= status.code < 200 or status.code in (202, 206):
            raise ConnectionError(reason)
        raise RemoteError(f"cannot be read ({reason}); check the URL and your grid proxy or token")

    def close(self) -> None:
        self._file.close(timeout=1)


def _timeout() -> int:
    text = os.environ.get(TIMEOUT_VARIABLE, "30")
    if not re.fullmatch(r"[1-9][0-9]{0,3}", text):
        raise EvselError(f"{TIMEOUT_VARIABLE} is {text!r}; give whole seconds, from 1 to 9999")
    return int(text)


def _number(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:7])


def _innermost(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)[:120] or type(error).__name__
