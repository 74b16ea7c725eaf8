"""Records of one classifier against another."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Difference:
    """One figure less another that was measured on the same events."""

    value: float
    error: float
    low: float
    high: float
    """The ends of the 95 % interval."""

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of zero, and otherwise 0."""
        return (self.low > 0) - (self.high < 0)


@dataclass(frozen=True)
class Pair:
    """The figures of `first` less those of `second`. None where too few events allow no interval."""

    first: str
    second: str
    auc: Difference | None
    figure_of_merit: Difference | None
