"""Settings of the cut and of the measurement after it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from evsel.config.base import Expression, Model, Number, Text, Whole, setting
from evsel.config.criteria import CRITERIA, Criterion, Merit

if TYPE_CHECKING:
    CriterionName = str
else:
    CriterionName = Literal[*CRITERIA]


class CutSettings(Model):
    """How the threshold on the score is chosen."""

    criterion: CriterionName = setting("What the cut optimises or meets.", "s_over_sqrt_b")
    value: Number | None = setting("The purity, efficiency or threshold to meet.", None, ge=0, le=1)
    sigma: Number = setting("For `punzi`: the significance that is aimed at.", 3.0, gt=0)
    statistical_only: bool = setting(
        "Leaves simulation statistics and systematics out of the criterion.", False
    )
    min_background_events: Number = setting(
        "The fewest effective background events after the cut.", 10.0, ge=0
    )
    min_background_yield: Number | None = setting(
        "The smallest background yield after the cut. Omitted: 1 for `s_over_sqrt_b`, otherwise 0.",
        None,
        ge=0,
    )

    bins: Whole = setting(
        "Into how many bins of the score, at most, the events that pass are split.", 1, ge=1, le=10
    )

    @property
    def kind(self) -> Criterion:
        """The row of the table of criteria."""
        return CRITERIA[self.criterion]

    @property
    def merit(self) -> Merit:
        """The figure of merit that the criterion optimises or shows."""
        return self.kind.merit

    @property
    def is_optimised(self) -> bool:
        """Whether the criterion searches for an optimum, rather than meeting a given value."""
        return self.kind.is_optimised

    @property
    def yield_floor(self) -> float:
        """`min_background_yield`, or its default for this criterion."""
        return self.kind.yield_floor if self.min_background_yield is None else self.min_background_yield

    @model_validator(mode="after")
    def _has_value_if_needed(self) -> Self:
        if self.is_optimised and self.value is not None:
            raise ValueError("'value' belongs to the criteria purity, efficiency and threshold; choose one")
        if not self.is_optimised and self.value is None:
            raise ValueError(f"the criterion {self.criterion!r} needs a 'value', such as 0.9")
        if self.bins > 1 and not self.kind.allows_bins:
            *others, last = (name for name, kind in CRITERIA.items() if kind.allows_bins)
            raise ValueError(f"'bins' needs the criterion {', '.join(others)} or {last}; choose one")
        return self


class Measuring(Model):
    """The keys of an analysis that say how it cuts and measures."""

    categories: dict[Text, Expression] = setting(
        "Parts of the signal region, each with its own cut. An event is in the first that it meets.",
        {},
        max_length=50,
    )
    cut: CutSettings = setting("How the threshold is chosen.", CutSettings.model_construct())
