"""Figures to files, quickly, and with the same bytes each time."""

from __future__ import annotations

import struct
import zlib
from pathlib import Path

import deflate
import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from evsel.storage import atomically

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGBA = 6
_METRES_PER_INCH = 0.0254


def save(figure: Figure, path: Path) -> None:
    """Write a figure as PNG, PDF or SVG, according to the suffix."""
    with atomically(path) as scratch:
        if path.suffix == ".png":
            scratch.write_bytes(_png(figure))
        else:
            undated = {"CreationDate" if path.suffix == ".pdf" else "Date": None}
            with matplotlib.rc_context({"svg.hashsalt": "evsel", "pdf.compression": 1}):
                figure.savefig(scratch, metadata=undated)


def _png(figure: Figure) -> bytes:
    """Encode with libdeflate and no row filter: Pillow's encoder takes longer than the drawing."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    height, width, _ = pixels.shape
    rows = np.zeros((height, 1 + 4 * width), np.uint8)
    rows[:, 1:] = pixels.reshape(height, -1)
    density = round(figure.dpi / _METRES_PER_INCH)
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, _RGBA, 0, 0, 0),
        b"pHYs": struct.pack(">IIB", density, density, 1),
        b"IDAT": bytes(deflate.zlib_compress(rows.ravel().data, 1)),
        b"IEND": b"",
    }
    return _PNG_SIGNATURE + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks.items()
    )
