"""Warnings about weights and their variations that are hardly what the user meant."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from evsel.errors import listing
from evsel.events.recipe import GENERATOR_WEIGHT, Variation
from evsel.events.views import Events

FAR = 2.0
"""A factor on a yield beyond which a slip in the settings is likelier than physics."""
_NAME = re.compile(r"[\w.]+")


def about_weights(events: Events) -> list[str]:
    """All of them. None looks at data."""
    return [*_more_than_produced(events), *_equal_sides(events), *_replaced_weights(events)]


def _more_than_produced(events: Events) -> Iterator[str]:
    """Less than was produced is any skim, and so says nothing."""
    found = []
    for name, normalisation in events.normalisations.items():
        if normalisation.produced:
            sum_w, sum_w2 = events.catalogue.samples[name].sums(0)
            stated = normalisation.produced / normalisation.factor
            if sum_w - 3 * math.sqrt(sum_w2) > FAR * stated:
                found.append(f"{name} ({sum_w / stated:.3g} times)")
    if found:
        yield (
            f"Before any cut, the yield exceeds cross section × luminosity for {listing(found)}. Check that "
            "sum_of_weights is the sum of generator_weight over all generated events, and check the weights."
        )


def _equal_sides(events: Events) -> Iterator[str]:
    def bare(side: dict[str, str] | None) -> dict[str, str]:
        return {target: text.replace(" ", "") for target, text in (side or {}).items()}

    for name, each in events.analysis.systematics.items():
        up, down = bare(each.up) or set(each.up_sample), bare(each.down) or set(each.down_sample)
        if up and up == down:
            yield (
                f"The systematic {name!r} is the same up and down, so errors and the fit take it as one "
                "side and mirror it; correct the other side, or omit it."
            )


def _replaced_weights(events: Events) -> Iterator[str]:
    """Only weights that are replaced outright: a shifted value can rightly double a yield beyond a cut."""
    analysis = events.analysis
    region = next(iter(analysis.all_regions))

    def total(names: list[str], variation: Variation | None) -> float:
        return sum(float(events.view(name, region, variation).weight.sum()) for name in names)

    for name, systematic in analysis.systematics.items():
        touched, weights = analysis.touched_by(systematic), {GENERATOR_WEIGHT}
        for sample in touched:
            generator = analysis.generator_weight_of(sample) or ""
            weights |= {*_NAME.findall(generator), *analysis.weights_of(sample)}
        sides = {Variation(name, "up"): systematic.up or {}, Variation(name, "down"): systematic.down or {}}
        for variation, texts in sides.items():
            replaced = [key for key in texts if key in weights and key not in _NAME.findall(texts[key])]
            nominal = total(touched, None) if replaced else 0
            if nominal > 0 and abs(change := total(touched, variation) / nominal - 1) > 1 / FAR:
                yield (
                    f"The systematic {name!r} changes the yield in {region!r} by {change:+.0%}, as it "
                    f"replaces the weight {replaced[0]!r}. To multiply that, write {replaced[0]} * FACTOR; "
                    "to vary another factor, name it under 'weights' and replace it."
                )
                break
