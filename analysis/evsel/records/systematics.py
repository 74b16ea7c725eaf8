"""Records of what the systematics do."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Shift:
    """The yield of each sample under a systematic, in the signal region after the cut."""

    up: dict[str, float | None]
    down: dict[str, float | None]


@dataclass(frozen=True)
class Effect:
    """The relative changes of S and B after the cut. None where the yield is not positive."""

    name: str
    signal_up: float | None
    signal_down: float | None
    background_up: float | None
    background_down: float | None
    on_signal_strength: float | None
    """The error of S + B, over S: what this source alone gives a count of a signal of strength 1."""
