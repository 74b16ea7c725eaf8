"""Points `x1`, `x2` in shapes that tell methods of clustering and of anomaly search apart."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.datasets import make_moons

from evsel.arrays import Floats, Integers
from evsel.toys.writing import write_classes


def write_moons(folder: Path, *, seed: int) -> None:
    """Write two interlocking half circles: 500 points with noise 0.02."""
    points, moon = make_moons(500, noise=0.02, random_state=seed)
    _write(folder, ["upper", "lower"], moon, points, f"moons {seed}")


def write_moons_with_outliers(folder: Path, *, seed: int) -> None:
    """Write two moons of 400 points with noise 0.05, and 20 points that are uniform around them."""
    points, moon = make_moons(400, noise=0.05, random_state=seed)
    outliers = np.random.default_rng(seed).uniform([-1.5, -1], [2.5, 1.5], (20, 2))
    classes, points = np.append(moon, np.full(20, 2)), np.vstack([points, outliers])
    _write(folder, ["upper", "lower", "outliers"], classes, points, f"moons with outliers {seed}")


def write_blobs(folder: Path, *, seed: int) -> None:
    """Write four unit Gaussians of 150 points, on the corners of a square of side 8."""
    blob = np.arange(600) % 4
    points = np.random.default_rng(seed).normal(8 * np.column_stack([blob % 2, blob // 2]), 1)
    _write(folder, [f"blob_{i}" for i in range(4)], blob, points, f"blobs {seed}")


def write_cloud(folder: Path, *, seed: int) -> None:
    """Write a Gaussian cloud of 450 points and width 0.3, and 50 points that are uniform within +-4."""
    rng = np.random.default_rng(seed)
    points = np.vstack([rng.normal(0, 0.3, (450, 2)), rng.uniform(-4, 4, (50, 2))])
    _write(folder, ["cloud", "scattered"], np.repeat([0, 1], [450, 50]), points, f"cloud {seed}")


def _write(folder: Path, names: Sequence[str], classes: Integers, points: Floats, identity: str) -> None:
    write_classes(folder, names, classes, {"x1": points[:, 0], "x2": points[:, 1]}, identity=identity)
