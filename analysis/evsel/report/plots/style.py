"""mplhep's experiment styles, brought to one page size."""

from __future__ import annotations

import functools
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import matplotlib
import mplhep

WIDTH = 432.0
"""Of a plot, in points, as all lengths here. At half a page's width its type is still 7 points."""
DPI = 144

_MPLHEP_NAMES = {"plain": "CMS", "LHCb": "LHCb2"}
_OVERRIDES: dict[Any, Any] = {
    "figure.autolayout": False,
    "savefig.bbox": None,
    "axes.titley": 1.0,  # Otherwise every draw measures the axes to place an empty title.
    "xtick.minor.visible": False,  # `Rulers` draws the ticks.
    "ytick.minor.visible": False,
    "hatch.linewidth": 0.6,
    "lines.markeredgewidth": 0.0,
}


@dataclass(frozen=True)
class Style:
    """What the artists of this package take from an mplhep style."""

    name: str
    families: tuple[str, ...]
    frame_width: float
    x_tick: float
    y_tick: float

    def applied(self) -> AbstractContextManager[None]:
        """Set matplotlib's parameters for the length of a `with` block."""
        return matplotlib.rc_context(_parameters(self.name) | _OVERRIDES)


@functools.cache
def style_named(name: str) -> Style:
    """Look up a value of `plots.style`."""
    parameters = _parameters(name)
    scale = WIDTH / 72 / parameters["figure.figsize"][0]
    family = parameters[f"font.{parameters['font.family']}"][0]
    return Style(
        name,
        # The experiments' fonts have no Cyrillic.
        (family, "DejaVu Serif" if parameters["font.family"] == "serif" else "DejaVu Sans"),
        max(0.8, parameters.get("axes.linewidth", 1) * scale),
        max(5.0, parameters["xtick.major.size"] * scale),
        max(5.0, parameters["ytick.major.size"] * scale),
    )


def _parameters(name: str) -> dict[Any, Any]:
    return dict(getattr(mplhep.style, _MPLHEP_NAMES.get(name, name)))
