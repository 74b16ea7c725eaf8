"""Records of what the systematics do."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Shift:
    """The yield of each sample under a systematic, in the signal region after the cut."""

    up: dict[str, float | None]
    down: dict[str, float | None]
