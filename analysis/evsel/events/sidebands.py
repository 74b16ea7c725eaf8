"""A background from sidebands: its fit, and the checks that its ranges are those of its regions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from evsel.arrays import Floats, Mask
from evsel.config.backgrounds import Sidebands
from evsel.config.estimates import deciding_variables, follows_mass
from evsel.errors import SettingsError
from evsel.events import columns
from evsel.events.derived import excess
from evsel.events.extrapolation import Extrapolation, Range
from evsel.events.view import View

if TYPE_CHECKING:
    from evsel.events.views import Events

_MISSED = 20
"""A stretch is taken to be cut away if it is empty where this many events are expected."""
_ENOUGH_TO_JUDGE = 30


def fit_sidebands(events: Events, sample: str, region: str) -> Extrapolation:
    """The extrapolation into a target region. The slope is that of the nominal excess, before the cut."""
    analysis, settings = events.analysis, events.analysis.samples[sample]
    factor, source = settings.factor, settings.from_regions[region]
    assert isinstance(factor, Sidebands)
    # The polynomial makes up for the little that a normalisation factor would change in the slope.
    view = excess(events.with_factors({}), source, analysis.subtracted_from(settings))
    for problem in (
        *_source_problems(events, factor, source, view),
        *_window_problems(events, factor, region),
    ):
        raise SettingsError.at(("samples", sample, "factor"), problem)
    for variable, key in deciding_variables(analysis, sample).items():
        if follows(view, variable, factor):
            raise SettingsError.at(key, follows_mass(variable, sample))
    flat = Extrapolation(factor.ranges, factor.into, factor.degree)
    if factor.shape == "polynomial":
        return flat
    total = view.weight.sum()
    if total > 0 and (fit := flat.with_fitted_slope(view.weight @ view.values(factor.extrapolate) / total)):
        return fit
    message = f"no exponential fits data less simulation ({total:.4g}) in {source!r}; use 'shape: polynomial'"
    raise SettingsError.at(("samples", sample, "factor"), message)


def follows(source: View, variable: str, factor: Sidebands) -> bool:
    """Whether a variable is the mass, or rises or falls with it alone within each sideband."""
    if variable == factor.extrapolate:
        return True
    mass, values = source.values(factor.extrapolate), source.values(variable)
    if len(np.unique(values)) < _ENOUGH_TO_JUDGE:
        return False
    for each in factor.ranges:
        inside = _inside(mass, [each])
        order = np.argsort(mass[inside], kind="stable")
        steps = np.diff(values[inside][order])[np.diff(mass[inside][order]) > 0]
        if not ((steps >= 0).all() or (steps <= 0).all()):
            return False
    return True


def _inside(mass: Floats, ranges: Sequence[Range]) -> Mask:
    """Stored values have single precision, so the ends are rounded alike."""
    return np.asarray(np.any([(mass >= np.float32(a)) & (mass <= np.float32(b)) for a, b in ranges], axis=0))


def _source_problems(events: Events, factor: Sidebands, source: str, view: View) -> Iterator[str]:
    mass = view.values(factor.extrapolate)
    yield from _strays(mass, factor, source, "from", factor.ranges)
    mass = events.together(events.analysis.named("data"), source).values(factor.extrapolate)
    if len(mass) < _MISSED:
        return
    flat = Extrapolation(factor.ranges, factor.into, 0)
    smooth = flat.with_fitted_slope(float(mass.mean(dtype=float))) or flat
    for low, high in factor.ranges:
        found = np.unique(mass[_inside(mass, [(low, high)])]).astype(float)
        gaps = [(low, high)] if len(found) == 0 else []
        if len(found) > _MISSED:
            # A cut leaves a gap wider than the stretch that the nearest events fill; a tail does not.
            gaps += [(low, found[0])] * bool(found[0] - low > found[_MISSED] - found[0])
            gaps += [(found[-1], high)] * bool(high - found[-1] > found[-1] - found[-1 - _MISSED])
        for gap in gaps:
            if smooth.counts(mass, np.ones(len(mass)), [gap])[0] > _MISSED:
                yield _gap(factor, source, "from", gap)


def _window_problems(events: Events, factor: Sidebands, region: str) -> Iterator[str]:
    """Judged by simulation alone, since the window's data may be blinded."""
    simulated = [name for name, sample in events.analysis.counted.items() if sample.is_simulated]
    for table in map(events.table, simulated):
        if table.n_rows == 0:
            continue
        mass = table.column(columns.value(factor.extrapolate))
        found = mass[table.column(columns.region(region)) == columns.PASSES]
        yield from _strays(found, factor, region, "into", [factor.into])
        mass = mass[(table.column(columns.PRESELECTED) == columns.PASSES) & _inside(mass, [factor.into])]
        gaps = [(factor.into[0], found.min()), (found.max(), factor.into[1])] if len(found) else []
        for low, high in gaps:
            # Other cuts of the region may depend on the mass, so the efficiency is taken next to the gap.
            near = [(2 * low - high, 2 * high - low)]
            n_gap = int(np.count_nonzero((mass > low) & (mass < high)))
            n_near = int(np.count_nonzero(_inside(mass, near))) - n_gap
            if n_gap * np.count_nonzero(_inside(found, near)) > _MISSED * max(n_near, 1):
                yield _gap(factor, region, "into", (low, high))


def _strays(mass: Floats, factor: Sidebands, region: str, key: str, ranges: Sequence[Range]) -> Iterator[str]:
    if len(strays := mass[~_inside(mass, ranges)]):
        where = "absent" if np.isnan(strays[0]) else f"{strays[0]:.6g}"
        yield (
            f"{region!r} has events outside {key!r}, such as one where {factor.extrapolate} is {where}; "
            "make the ranges and the region's cut the same"
        )


def _gap(factor: Sidebands, region: str, key: str, gap: Range) -> str:
    return (
        f"{key!r} includes {factor.extrapolate} from {gap[0]:.4g} to {gap[1]:.4g}, where {region!r} has no "
        "events; make the ranges and the region's cut the same"
    )
