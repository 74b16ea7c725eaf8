"""The variations that the systematics stand for."""

from __future__ import annotations

from evsel.config.analysis import Analysis
from evsel.events.recipe import Variation


def systematic_shares(analysis: Analysis) -> dict[Variation, float]:
    """Each variation, and the share with which its squared effect enters a variance.

    The two sides of a systematic count half each. A lone side stands for its mirror image too, and
    so does the upper side of a `scale`.
    """
    shares: dict[Variation, float] = {}
    for name, systematic in analysis.systematics.items():
        sides = [Variation(name, "up")] if systematic.up or not systematic.down else []
        sides += [Variation(name, "down")] if systematic.down else []
        shares |= dict.fromkeys(sides, 1 / len(sides))
    return shares


def scale_of(analysis: Analysis, sample: str, variation: Variation | None) -> float:
    """The factor by which a variation moves all weights of a sample."""
    systematic = variation and analysis.systematics.get(variation.systematic)
    if not (variation and systematic and systematic.scale and sample in analysis.touched_by(systematic)):
        return 1.0
    return 1 + systematic.scale if variation.side == "up" else 1 - systematic.scale
