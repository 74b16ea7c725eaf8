"""Two small sets that catch a method out: one that no line separates, and one that nothing does."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from evsel.toys.writing import write_classes

_CLASSES = ("signal", "background")


def write_xor(folder: Path, *, seed: int, n_events: int = 400) -> None:
    """Write the corners of the unit square, blurred by 0.1. The signal lies where `x1` and `x2` differ."""
    corners = np.array([np.arange(n_events) % 2, np.arange(n_events) // 2 % 2])
    x1, x2 = np.random.default_rng(seed).normal(corners, 0.1)
    classes = (corners[0] == corners[1]).astype(int)
    write_classes(folder, _CLASSES, classes, {"x1": x1, "x2": x2}, identity=f"xor {seed} {n_events}")


def write_noise(folder: Path, *, seed: int, n_events: int = 100, n_features: int = 10_000) -> None:
    """Write a list `noise` of unit Gaussians for each event, the same in law for both classes."""
    noise = np.random.default_rng(seed).normal(size=(n_events, n_features)).astype(np.float32)
    identity = f"noise {seed} {n_events} {n_features}"
    write_classes(folder, _CLASSES, np.arange(n_events) % 2, {"noise": noise}, identity=identity)
