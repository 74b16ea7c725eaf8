"""Checks that the eras, the alternative samples and the systematics fit the samples."""

from __future__ import annotations

import math
from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.config.checks.names import unknown
from evsel.config.eras import GOOD_LUMINOSITY
from evsel.errors import Key, Problem, listing, suggest


def check_consistency(analysis: Analysis) -> list[Problem]:
    """Find what would give a sample the wrong luminosity, or a systematic the wrong samples."""
    problems = list(_eras_of_samples(analysis))
    return [
        *_touched(analysis),
        *(problems or _samples_of_eras(analysis)),
        *_names(analysis),
        *_alternatives(analysis),
        *_systematics(analysis),
    ]


def _unknown_era(analysis: Analysis, key: Key, era: str) -> Problem:
    return Problem(key, f"no era {era!r}{suggest(era, analysis.eras) or '; list it under eras'}", ("eras",))


def _eras_of_samples(analysis: Analysis) -> Iterator[Problem]:
    for name, sample in analysis.samples.items():
        if sample.era and sample.era not in analysis.eras:
            yield _unknown_era(analysis, ("samples", name, "era"), sample.era)
        elif analysis.eras and sample.files and not sample.era:
            message = f"needs an 'era'; choose from {listing(analysis.eras, 12)}"
            yield Problem(("samples", name), message, ("eras",))


def _samples_of_eras(analysis: Analysis) -> Iterator[Problem]:
    total = analysis.luminosity_of_eras
    if analysis.eras and not math.isclose(analysis.luminosity_inv_fb or 0, total):
        yield Problem(("luminosity_inv_fb",), f"is not the sum of the eras, {total:g}; remove it", ("eras",))
    read = [sample for sample in analysis.counted.values() if sample.files]
    for era in analysis.eras:
        roles = {sample.role for sample in read if sample.era == era}
        if lacking := sorted({sample.role for sample in read} - roles):
            message = (
                f"has no {' and no '.join(lacking)} sample, so yields and luminosity would not match; "
                "add one, or remove the era"
            )
            yield Problem(("eras", era), message, ("samples",))


def _names(analysis: Analysis) -> Iterator[Problem]:
    if analysis.certifies_data and GOOD_LUMINOSITY in analysis.preselection:
        yield Problem(("preselection", GOOD_LUMINOSITY), "names the row of 'good_luminosity'; rename the cut")
    for key, block in analysis.with_eras.items():
        for name in block.corrections:
            if not (name.isascii() and name.isidentifier()):
                message = "is called as a function; name it with letters, digits and _ alone"
                yield Problem((*key, "corrections", name), message)
    for era, block in analysis.eras.items():
        for name in block.define.keys() & analysis.objects.keys():
            yield Problem(("eras", era, "define", name), "is also the name of an object; rename one")
        if "generator_weight" in block.weights:
            message = "is a key of the analysis and of each sample; move it there"
            yield Problem(("eras", era, "weights", "generator_weight"), message)


def _alternatives(analysis: Analysis) -> Iterator[Problem]:
    simulated = {name: sample for name, sample in analysis.counted.items() if sample.is_simulated}
    for name, sample in analysis.samples.items():
        if sample.replaces is None:
            continue
        key, source = ("samples", name, "replaces"), simulated.get(sample.replaces)
        if source is None:
            yield Problem(
                key, f"no simulated sample {sample.replaces!r}{suggest(sample.replaces, simulated)}"
            )
        elif (sample.role, sample.era) != (source.role, source.era):
            yield Problem(key, f"needs the same 'role' and 'era' as {sample.replaces!r}")
        elif sample.has_unknown_yield != source.has_unknown_yield:
            yield Problem(key, f"this sample and {sample.replaces!r} need 'yield: unknown' both, or neither")
        elif sample.normalise_in:
            message = f"an alternative is normalised as {sample.replaces!r} is; remove it"
            yield Problem(("samples", name, "normalise_in"), message)
        elif sample.training != "also":
            yield Problem(("samples", name, "training"), "an alternative is never trained on; remove it")


def _systematics(analysis: Analysis) -> Iterator[Problem]:
    alternatives = [name for name, sample in analysis.samples.items() if sample.replaces]
    for name, systematic in analysis.systematics.items():
        key = ("systematics", name)
        for side, names in (("up_sample", systematic.up_sample), ("down_sample", systematic.down_sample)):
            for other in names:
                if other not in analysis.samples:
                    yield Problem((*key, side), f"no sample {other!r}{suggest(other, alternatives)}")
                elif other not in alternatives:
                    yield Problem((*key, side), f"{other!r} is no alternative; give it 'replaces: SAMPLE'")
        if absent := [era for era in systematic.eras or [] if era not in analysis.eras]:
            yield from (_unknown_era(analysis, (*key, "eras"), era) for era in absent)
        elif systematic.eras:
            named = analysis.expand(systematic.samples or [])
            if derived := [sample for sample in named if analysis.samples[sample].from_regions]:
                yield Problem((*key, "eras"), f"{derived[0]!r} is built from the data of all eras; remove it")
            elif named and not analysis.touched_by(systematic):
                yield Problem((*key, "eras"), f"none of {listing(named)} is of these eras; change one list")


def _touched(analysis: Analysis) -> Iterator[Problem]:
    for name, systematic in analysis.systematics.items():
        key = ("systematics", name, "samples")
        known = [*analysis.counted, *analysis.processes]
        yield from unknown(key, "sample or process", systematic.samples or [], known)
        for touched in analysis.touched_by(systematic):
            sample = analysis.samples[touched]
            if sample.role == "data":
                yield Problem(key, f"{touched!r} is data, which no systematic touches; remove it")
            elif sample.from_regions and systematic.scale is None:
                yield Problem(key, f"{touched!r} is built from data, so only a 'scale' can name it")
