"""Records of how classifiers were trained."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Training:
    """How a classifier was trained."""

    model: str
    features: list[str]
    n_signal: int
    n_background: int
    notes: list[str]
    """Sentences on what was chosen automatically, such as row sampling."""
