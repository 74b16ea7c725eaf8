"""The factor that turns a simulated sample's weights into expected counts."""

from __future__ import annotations

import math
from dataclasses import dataclass

from evsel.config.analysis import Analysis
from evsel.config.samples import PerFile
from evsel.errors import Key, SettingsError, listing
from evsel.events.catalogue import SampleTables

_INVERSE_PB_PER_INVERSE_FB = 1000.0


@dataclass(frozen=True)
class Normalisation:
    """The factor, and the cross section where the sample has one."""

    factor: float
    cross_section_pb: float | None = None
    produced: float | None = None
    """Cross section x luminosity."""


def normalise(analysis: Analysis, name: str, tables: SampleTables) -> Normalisation:
    """Apply the one normalisation that the sample states. A signal of unknown yield is scaled to 1."""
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
    produced = cross_section * analysis.luminosity_inv_fb * _INVERSE_PB_PER_INVERSE_FB
    return Normalisation(produced / total, cross_section, produced)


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
