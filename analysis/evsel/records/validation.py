"""Records of data against the prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from evsel.records.counts import Stage, Yields

Verdict = Literal["agrees", "disagrees", "too few events", "defines a background"]


@dataclass(frozen=True)
class Comparison:
    """One test of data against the prediction."""

    kind: Literal["yield", "pass fraction", "shape"]
    stage: Stage
    variable: str | None
    is_score: bool
    p_value: float
    """Before the correction for the number of tests."""
    effect: str
    """The size of the difference in words, such as "data/prediction = 0.916 ± 0.024"."""

    @property
    def name(self) -> str:
        """The test in words."""
        subject = (
            f"shape of {'the score' if self.is_score else self.variable}" if self.variable else self.kind
        )
        return subject if self.kind == "pass fraction" else f"{subject} {self.stage} the cut"


@dataclass(frozen=True)
class RegionResult:
    """One region, for the classifier in use. The signal region has no verdict."""

    before: Yields
    after: Yields
    signal_share: float | None
    """Of the prediction, before the cut."""
    verdict: Verdict | None
    p_value: float | None
    """That of the worst test, corrected for the number of tests."""
    comparisons: list[Comparison]
    """Worst first."""
