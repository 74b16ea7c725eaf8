"""The part of Universal Binary JSON in which XGBoost writes its models.

Typed arrays become NumPy views, so that a forest of a million nodes is read in milliseconds, where
its JSON text takes seconds.

>>> decode(encode({"name": "tree", "nodes": [1, 2]}))
{'name': 'tree', 'nodes': [1, 2]}
"""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

_FORMATS = {"i": ">b", "U": ">B", "I": ">h", "l": ">i", "L": ">q", "d": ">f", "D": ">d"}
_NUMBERS = {marker: struct.Struct(code) for marker, code in _FORMATS.items()}
_DTYPES = {marker: np.dtype(code) for marker, code in _FORMATS.items()}
_MARKERS = {dtype: marker.encode() for marker, dtype in _DTYPES.items()}
_CONSTANTS = {"T": True, "F": False, "Z": None}


def decode(raw: bytes) -> Any:
    """Read a document. Its typed arrays are read-only and big-endian."""
    return _Reader(raw).value()


def encode(value: Any) -> bytes:
    """Write a document of the kind that `decode` returns."""
    if isinstance(value, np.ndarray):
        dtype = value.dtype.newbyteorder(">")
        return b"[$" + _MARKERS[dtype] + b"#" + _integer(len(value)) + value.astype(dtype).tobytes()
    if isinstance(value, dict):
        return b"{%b}" % b"".join([_text(key) + encode(item) for key, item in value.items()])
    if isinstance(value, list):
        return b"[#" + _integer(len(value)) + b"".join(map(encode, value))
    if isinstance(value, str):
        return b"S" + _text(value)
    return _integer(value)


def _integer(value: int) -> bytes:
    return b"L" + _NUMBERS["L"].pack(value)


def _text(value: str) -> bytes:
    raw = value.encode()
    return _integer(len(raw)) + raw


class _Reader:
    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self.at = 0

    def value(self) -> Any:
        marker = chr(self.raw[self.at])
        if marker in _NUMBERS:
            return self._number()
        self.at += 1
        if marker == "S":
            return self._text()
        if marker == "[":
            return self._array()
        if marker == "{":
            return self._object()
        return _CONSTANTS[marker]

    def _number(self) -> Any:
        layout = _NUMBERS[chr(self.raw[self.at])]
        self.at += 1 + layout.size
        return layout.unpack_from(self.raw, self.at - layout.size)[0]

    def _text(self) -> str:
        length = self._number()
        self.at += length
        return self.raw[self.at - length : self.at].decode()

    def _object(self) -> dict[str, Any]:
        items = {}
        while self.raw[self.at] != ord("}"):
            key = self._text()
            items[key] = self.value()
        self.at += 1
        return items

    def _array(self) -> Any:
        if self.raw[self.at] == ord("#"):
            self.at += 1
            return [self.value() for _ in range(self._number())]
        dtype = _DTYPES[chr(self.raw[self.at + 1])]
        self.at += len("$d#")
        length = self._number()
        array = np.frombuffer(self.raw, dtype, length, self.at)
        self.at += array.nbytes
        return array
