"""The factor that turns a simulated sample's weights into expected counts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from evsel.config.analysis import Analysis
from evsel.config.samples import PerFile
from evsel.errors import Key, SettingsError, listing
from evsel.events.catalogue import Catalogue, SampleTables
from evsel.events.envelopes import rescalings
from evsel.events.recipe import Variation

_INVERSE_PB_PER_INVERSE_FB = 1000.0


@dataclass(frozen=True)
class Normalisation:
    """The factor, and the cross section where the sample has one."""

    factor: float
    cross_section_pb: float | None = None
    """With eras, times the era's share of the luminosity, so that a process's samples add up to its mean."""
    produced: float | None = None
    """Cross section x luminosity."""
    of_members: dict[Variation, float] = field(default_factory=dict)
    """A further factor for each member of an envelope that keeps the total."""


def normalise(analysis: Analysis, name: str, tables: SampleTables) -> Normalisation:
    """Apply the one normalisation that the sample states. A signal of unknown yield is scaled to 1."""
    nominal = _nominal(analysis, name, tables)
    sum_of_weights = nominal.produced and nominal.produced / nominal.factor
    return replace(nominal, of_members=rescalings(analysis, name, tables.files, sum_of_weights))


def signal_totals(
    analysis: Analysis, catalogue: Catalogue, normalisations: Mapping[str, Normalisation]
) -> tuple[float | None, float | None]:
    """The cross section of all signals, and that times the luminosity; None unless each has one.

    Samples that `where` cuts from the same files, normalised alike, are parts of one cross section.
    """
    wholes: dict[object, Normalisation] = {}
    for name in analysis.named("signal"):
        sample, own = analysis.samples[name], normalisations[name]
        if own.produced is None:
            return None, None
        files = tuple((file.identity, file.tree) for file in catalogue.samples[name].files)
        wholes[(files, sample.era, own.factor, own.produced) if sample.where else name] = own
    return (
        sum(each.cross_section_pb or 0.0 for each in wholes.values()) or None,
        sum(each.produced or 0.0 for each in wholes.values()) or None,
    )


def refuse_uncertified(analysis: Analysis, name: str, tables: SampleTables) -> None:
    """A whole sample of data outside the good luminosity is a mistake; one file of it is not."""
    # Before copies are removed, since a sample may consist of them.
    before, after = (sum(file.n_events[row] for file in tables.files) for row in (0, 1))
    if before and not after and all(file.scale == 1 for file in tables.files):
        era = analysis.samples[name].era or ""
        block = ("eras", era) if era and analysis.eras[era].good_luminosity else ()
        message = f"rejects every event of {name!r}; check that the list is of the same year as these runs"
        raise SettingsError.at((*block, "good_luminosity"), message)


def _nominal(analysis: Analysis, name: str, tables: SampleTables) -> Normalisation:
    sample, key = analysis.samples[name], ("samples", name)
    if sample.expected_yield is not None:
        total = _positive((*key, "yield"), tables.sums(0)[0])
        return Normalisation((1.0 if sample.expected_yield == "unknown" else sample.expected_yield) / total)
    if sample.cross_section_pb is None or analysis.luminosity_inv_fb is None:
        return Normalisation(1.0)
    cross_section = sample.cross_section_pb
    if isinstance(cross_section, PerFile):
        cross_section = _shared_cross_section((*key, "cross_section_pb"), tables)
    how = sample.sum_of_weights
    total = how if isinstance(how, float) else _sum_over_files((*key, "sum_of_weights"), tables, how)
    luminosity = analysis.eras[sample.era].luminosity_inv_fb if sample.era else analysis.luminosity_inv_fb
    produced = cross_section * luminosity * _INVERSE_PB_PER_INVERSE_FB
    return Normalisation(
        produced / total, cross_section * (luminosity / analysis.luminosity_inv_fb), produced
    )


def _positive(key: Key, total: float) -> float:
    if not total > 0:
        raise SettingsError.at(
            key, f"the sample's weights sum to {total:g}, so it cannot be normalised; check its files"
        )
    return total


def _shared_cross_section(key: Key, tables: SampleTables) -> float:
    values = sorted({file.cross_section_pb or 0.0 for file in tables.files})
    if not math.isclose(values[0], values[-1], rel_tol=1e-6) or not values[0] > 0:
        found = listing(f"{value:g}" for value in values)
        message = (
            f"the files need one positive cross section, but have {found}; "
            "make each a sample, with one 'process'"
        )
        raise SettingsError.at(key, message)
    return values[0]


def _sum_over_files(key: Key, tables: SampleTables, how: object) -> float:
    sums = [file.generated if how == "all_entries" else file.sum_of_weights or 0.0 for file in tables.files]
    is_own = all(
        math.isclose(total, file.generated, rel_tol=1e-5)
        for total, file in zip(sums, tables.files, strict=True)
    )
    if isinstance(how, PerFile) and len(sums) > 1 and len(set(sums)) == 1 and not is_own:
        raise SettingsError.at(
            key,
            f"all {len(sums)} files hold the same sum; write {sums[0]!r} here if that is the whole sample's, "
            f"or {math.fsum(sums)!r} if it is each file's own",
        )
    return _positive(key, math.fsum(sums))
