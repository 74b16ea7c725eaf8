"""Event selection for particle physics: from ROOT files to a validated cut."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from evsel.reuse.results import Results

__version__ = "0.1.0.dev0"


def load(results: str | Path, *, trust: str | Sequence[str] = ()) -> Results:
    """Open `results/<name>/`, for its `summary`, `tables`, `histograms`, `models` and `events`.

    Parameters
    ----------
    trust
        The third-party classes that the saved models may hold, as ``"lightgbm:LGBMClassifier"``.
    """
    from evsel.reuse.results import Results

    return Results(results, trust=trust)
