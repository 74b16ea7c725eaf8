"""The classic demonstrations of regression."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from evsel.arrays import Array
from evsel.toys.writing import append_to_tree, new_file


def write_calorimeter(folder: Path, *, seed: int) -> None:
    """500 events whose energy is 0.05 GeV for each count of `amplitude`, plus 0.3 GeV, give or take 0.1."""
    random = np.random.default_rng(seed)
    amplitude = random.uniform(0, 200, 500)
    _write(folder / "beam.root", seed, amplitude=amplitude, energy=random.normal(0.05 * amplitude + 0.3, 0.1))


def write_collinear(folder: Path, *, seed: int) -> None:
    """y = 6 x1 + 8 x2 + 5 with a noise of 0.5, where x2 is 2 x1 to within 1e-4."""
    random = np.random.default_rng(seed)
    x1 = random.normal(0, 1, 200)
    x2 = random.normal(2 * x1, 1e-4)
    _write(folder / "points.root", seed, x1=x1, x2=x2, y=random.normal(6 * x1 + 8 * x2 + 5, 0.5))


def write_diabetes(folder: Path, *, seed: int) -> None:
    """The data of Efron and others (2004), as scikit-learn ships them. `fold` 5 is its usual test part."""
    from sklearn.datasets import load_diabetes
    from sklearn.model_selection import train_test_split

    data = load_diabetes()
    fold = np.arange(len(data.target)) % 5
    fold[train_test_split(np.arange(len(fold)), test_size=0.2, random_state=42)[1]] = 5
    features = dict(zip(data.feature_names, data.data.T, strict=True))
    _write(folder / "patients.root", 0, **features, progression=data.target, fold=fold)


def write_extrapolation(folder: Path, *, seed: int) -> None:
    """k = 0.8 I^2 with a noise of 0.05: measured below I = 2, and asked for at I = 3."""
    random = np.random.default_rng(seed)
    for name, current in (("measured", random.uniform(0, 2, 2000)), ("beyond", np.full(50, 3.0))):
        _write(folder / f"{name}.root", seed, current=current, k=random.normal(0.8 * current**2, 0.05))


def write_sine(folder: Path, *, seed: int) -> None:
    """sin(2 pi x) with a noise of 0.3; so many points that draws of 50 are independent samples."""
    random = np.random.default_rng(seed)
    x = random.random(20_000)
    _write(folder / "points.root", seed, x=x, y=random.normal(np.sin(2 * np.pi * x), 0.3))


def write_prices(folder: Path, *, seed: int) -> None:
    """Five houses, once in each of two folds, so that each model is asked for what it was trained on."""
    age, price = np.tile([[25.0, 50, 75, 80, 100], [700, 800, 600, 400, 300]], 2)
    _write(folder / "houses.root", 0, age=age, price=price, fold=np.arange(10) // 5)


def _write(path: Path, seed: int, **branches: Array) -> None:
    with new_file(path, identity=f"regression {seed} {list(branches)}") as file:
        append_to_tree(file, "Events", branches)
