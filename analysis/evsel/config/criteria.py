"""The criteria of the cut. A new one needs its formula and a row in `CRITERIA`, and nothing else."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A number by which classifiers are ranked."""

    name: str
    label: str
    """For plots and LaTeX; `$...$` is maths."""
    is_minimised: bool = False


@dataclass(frozen=True, kw_only=True)
class Merit(Figure):
    """A figure of merit, and what other code may assume of it."""

    formula: str
    """Its function of `Counts` and `CutSettings`, as `module:function`."""
    needs_yield: bool = True
    """Whether it has no value for a signal of unknown yield."""
    combines: bool = True
    """Whether its squares add over independent channels; if it is minimised, those of its inverse."""
    uses_systematics: bool = False
    signal_fluctuates: bool = False
    """Whether the signal's variance enters beside the background's, as in a measurement."""


@dataclass(frozen=True)
class Criterion:
    """One value of `cut.criterion`."""

    merit: Merit
    aim: str
    """What it chooses, in the report's words. `{cut}` is the settings, and `{uncertainty}` its kind."""
    is_optimised: bool = True
    """Otherwise it meets `cut.value`, by a rule in `evsel.stats.cut`, and its merit is only shown."""
    yield_floor: float = 0.0
    """The default of `cut.min_background_yield`."""

    @property
    def allows_bins(self) -> bool:
        """Whether it can choose several bins of the score."""
        return self.is_optimised and self.merit.combines


_OWN = "evsel.stats.merit"
_S_OVER_SQRT_B = Merit("S/√B", r"$S/\sqrt{B}$", formula=f"{_OWN}:s_over_sqrt_b")

CRITERIA = {
    "s_over_sqrt_b": Criterion(_S_OVER_SQRT_B, "the largest S/√B", yield_floor=1.0),
    "cross_section": Criterion(
        Merit(
            "Δσ/σ",
            r"Expected $\Delta\sigma/\sigma$",
            is_minimised=True,
            formula=f"{_OWN}:cross_section",
            uses_systematics=True,
            signal_fluctuates=True,
        ),
        "the smallest {uncertainty} uncertainty of the cross section, Δσ/σ",
    ),
    "asimov": Criterion(
        Merit(
            "Z with the error of B",
            "$Z$ with the error of $B$",
            formula=f"{_OWN}:asimov",
            uses_systematics=True,
        ),
        "the largest median discovery significance",
    ),
    "punzi": Criterion(
        Merit("Punzi figure", "Punzi figure", formula=f"{_OWN}:punzi", needs_yield=False, combines=False),
        "the largest Punzi figure, efficiency/({cut.sigma:g}/2 + √B)",
    ),
    "purity": Criterion(_S_OVER_SQRT_B, "the loosest cut with a purity of {cut.value}", is_optimised=False),
    "efficiency": Criterion(
        _S_OVER_SQRT_B, "the tightest cut with an efficiency of {cut.value}", is_optimised=False
    ),
    "threshold": Criterion(_S_OVER_SQRT_B, "the fixed threshold {cut.value}", is_optimised=False),
}
