"""A rare signal whose best selection is known in closed form."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from evsel.toys.writing import append_to_tree, new_file

SEPARATION = 2.5
"""The distance between the centres, in standard deviations. The best AUC is Phi(2.5 / sqrt(2)) = 0.9615."""


def write_rare_signal(
    folder: Path, *, seed: int, n_signal: int = 20_000, n_background: int = 400_000
) -> None:
    """Write `signal.root` and `background.root`, each with a tree `Events` of `x1`, `x2` and `event`.

    Both features are unit Gaussians. The background is centred on the origin, and the signal `SEPARATION`
    away along the diagonal, so that a classifier needs both. No two events share a number.
    """
    rng = np.random.default_rng(seed)
    samples = [("signal", n_signal, SEPARATION / np.sqrt(2), 0), ("background", n_background, 0.0, n_signal)]
    for name, n, centre, first_event in samples:
        x1, x2 = rng.normal(centre, 1, (2, n))
        with new_file(folder / f"{name}.root", identity=f"gaussian {seed} {n_signal} {n_background}") as file:
            append_to_tree(file, "Events", {"x1": x1, "x2": x2, "event": first_event + np.arange(n)})
