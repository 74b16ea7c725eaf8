"""The classic data sets that scikit-learn ships, as one file for each class. They ignore the seed."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, train_test_split

from evsel.toys.writing import write_classes

TEST_FOLD = 5
"""The value of Wine's `fold` in the test part."""


def write_wine(folder: Path, *, seed: int) -> None:
    """Write the 178 wines. `fold` is 0 to 4 in the training part of a stratified 80:20 split."""
    wine = datasets.load_wine()
    rows = np.arange(len(wine.target))
    training, _ = train_test_split(rows, test_size=0.2, stratify=wine.target, random_state=42)
    fold = np.full(len(rows), TEST_FOLD)
    splits = StratifiedKFold(TEST_FOLD, shuffle=True, random_state=42).split(training, wine.target[training])
    for index, (_, held_out) in enumerate(splits):
        fold[training[held_out]] = index
    names = [name.replace("/", "_") for name in wine.feature_names]
    branches = dict(zip(names, wine.data.T, strict=True)) | {"fold": fold}
    write_classes(folder, [f"cultivar_{i}" for i in range(3)], wine.target, branches, identity="wine")


def write_iris(folder: Path, *, seed: int) -> None:
    """Write the 150 flowers, with lengths in cm."""
    iris = datasets.load_iris()
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    branches = dict(zip(names, iris.data.T, strict=True))
    write_classes(folder, iris.target_names, iris.target, branches, identity="iris")


def write_digits(folder: Path, *, seed: int) -> None:
    """Write the 1,797 images, with the 8 x 8 pixels `p0` to `p63` row by row."""
    digits = datasets.load_digits()
    branches = {f"p{index}": pixel for index, pixel in enumerate(digits.data.T)}
    write_classes(folder, [f"digit_{i}" for i in range(10)], digits.target, branches, identity="digits")
