"""Records of the backgrounds that data correct or replace."""

from __future__ import annotations

from dataclasses import dataclass

from evsel.records.counts import Stage
from evsel.records.validation import Comparison, Verdict


@dataclass(frozen=True)
class Fitted:
    """A number from control regions, with the error from their statistics and that from the systematics."""

    value: float
    statistical: float
    systematic: float


@dataclass(frozen=True)
class NormalisationFactor:
    """What `normalise_in` multiplies some processes by."""

    processes: list[str]
    factor: Fitted
    purity: float
    """Their share of the region's background."""


@dataclass(frozen=True)
class Transfer:
    """A background from data in one target region, before the cut."""

    sample: str
    region: str
    source: str
    data: float
    subtracted: float
    signal: float | None
    """The expected signal in the source; None if there is none of known yield."""
    estimate: float
    error: float
    """From the source's statistics."""


@dataclass(frozen=True)
class Closure:
    """A background from data, predicted in a region where it can be compared with the data."""

    sample: str
    region: str
    source: str
    tests_yield: bool
    """False in the numerator of a ratio, where the yield agrees by construction."""
    verdict: Verdict | None
    p_value: float | None
    comparisons: list[Comparison]
    """Worst first."""


@dataclass(frozen=True)
class SidebandFit:
    """Data less simulation in the sidebands, and the extrapolation. All are counts in `bins`."""

    sample: str
    region: str
    stage: Stage
    slope: float | None
    """Of the exponential exp(-slope m); None for a polynomial."""
    bins: list[tuple[float, float]]
    """Rising, in the sidebands and in the window."""
    excess: list[float | None]
    """None in the window, unless nothing is blinded."""
    excess_error: list[float | None]
    fitted: list[float]
    fitted_error: list[float]
    p_value: float | None
    """Of a chi-squared test in the sidebands; None if they hold too few events."""
    signal: list[float] | None = None
    """Expected in the window, and 0 beside it; None without a signal of known yield."""


@dataclass(frozen=True)
class ReweightedShape:
    """One variable in the control region. The simulation is scaled to the total of `wanted`."""

    variable: str
    edges: list[float]
    wanted: list[float]
    """Data less the other backgrounds."""
    wanted_error: list[float]
    before: list[float]
    after: list[float]
    unseen_share: float
    """Of the samples in the signal region: the share beyond all values of the control region."""


@dataclass(frozen=True)
class Reweighted:
    """One entry of `reweight`."""

    region: str
    samples: list[str]
    low: float
    high: float
    """The 1st and 99th percentiles of the factors in the control region."""
    shapes: list[ReweightedShape]


@dataclass(frozen=True)
class Backgrounds:
    """All estimates from data."""

    factors: dict[str, NormalisationFactor]
    """By region."""
    ratios: dict[str, Fitted]
    """By sample."""
    transfers: list[Transfer]
    closures: list[Closure]
    sidebands: list[SidebandFit]
    reweightings: dict[str, Reweighted]
    leak: float | None
    """What signal in the control regions adds to the selected background; None without a known signal."""
