"""Objects and features to start from. They hold no cut: those are the user's to choose."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import ks_2samp

from evsel.arrays import Floats
from evsel.config.checks.slips import SENTINELS
from evsel.expressions.momenta import fields_by_part
from evsel.scaffold import guesses
from evsel.scaffold.contents import Contents, spelt

_MOST_FEATURES = 12
_MOST_READ = 500
_MOST_OBJECTS = 3
_ENTRIES = 2000
_MUON_MASS = "0.10566"
_TRUTH = re.compile(
    r"^(gen|Gen|mc|MC|LHE)(?![a-z])|^MC|(?i:truth|true|label|target|^class$|^(is_?)?signal$|bkgcat|channel|dsid)"
)
_NO_FEATURE = re.compile(r"(?i)phi|^(HLT|L1|Flag|trig)")


@dataclass(frozen=True)
class Variables:
    """What all samples have."""

    objects: dict[str, dict[str, str]]
    """The settings of each object, as YAML."""
    features: list[str]
    spare: list[str]
    """Further branches that could be features."""
    missing: list[int]

    @property
    def example(self) -> str:
        """A feature for the commented examples: no count, whose logarithm or range would mean little."""
        return next((feature for feature in self.features if not feature.startswith("count(")), "x")


def propose(
    samples: Sequence[Contents], signals: Sequence[Contents], backgrounds: Sequence[Contents]
) -> Variables:
    """Choose from the first file of each sample. Only simulated events are read, so nothing is unblinded."""
    first, layout = samples[0], guesses.layout_of(samples[0])
    shared = set.intersection(*(set(each.branches) for each in samples))
    collections = [
        prefix
        for prefix in first.collections
        if all(prefix in each.collections for each in samples) and not _TRUTH.search(prefix)
    ]
    known = {name: prefix for name, prefix in layout.objects.items() if prefix in collections}
    prefixes = known or {_object_name(prefix, shared): prefix for prefix in collections[:_MOST_OBJECTS]}
    objects, features = {}, []
    for name, prefix in prefixes.items():
        parts = fields_by_part(first.collections[prefix])
        objects[name] = {"from": prefix, "sort": "-this.pt" if "pt" in shared else "-pt"}
        if layout.is_in_mev:
            mass = "mass / 1000" if "mass" in parts else _MUON_MASS if name == "muons" else "0"
            objects[name]["fields"] = f"{{pt: pt / 1000, mass: {mass}}}"
        features += [f"count({name})", f"{name}[0].pt"]
        features += [f"{name}[0].eta"] * bool(parts.keys() & {"eta", "pz"})
    if known:
        met = [name + "[0]" * first.branches[name].is_list for name in layout.met if name in shared]
        return Variables(objects, features + met[:1], [], [])
    ranked, missing = _ranked(_possible_features(samples), signals, backgrounds)
    room = _MOST_FEATURES - len(features)
    return Variables(objects, features + ranked[:room], ranked[room:], missing)


def _possible_features(samples: Sequence[Contents]) -> list[str]:
    return [
        name
        for name in samples[0].numbers
        if all(name in each.numbers for each in samples)
        and not (guesses.is_bookkeeping(name) or _TRUTH.search(name) or _NO_FEATURE.search(name))
    ]


def _ranked(
    branches: Sequence[str], signals: Sequence[Contents], backgrounds: Sequence[Contents]
) -> tuple[list[str], list[int]]:
    """The branches that vary, those that separate best first; and the placeholders that they hold."""
    classes = [[each for each in files if each.source.n_entries] for files in (signals, backgrounds)]
    values = {name: [_first_values(name, files) for files in classes] for name in branches[:_MOST_READ]}
    distinct = {name: np.unique(np.concatenate(both)) for name, both in values.items()}
    varying = [name for name in values if len(distinct[name]) != 1]
    ranked = [spelt(name) for name in sorted(varying, key=lambda name: -_separation(*values[name]))]
    return ranked, [each for each in SENTINELS if any(each in found for found in distinct.values())]


def _object_name(prefix: str, branches: set[str]) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", prefix.lower()).removesuffix("s") + "s"
    return f"all_{name}" if name == prefix or name in branches else name


def _first_values(name: str, files: Sequence[Contents]) -> Floats:
    parts: list[Floats] = [np.empty(0)]
    for each in files:
        with each.naming_the_file():
            stored = each.source.read(each.branches[name], 0, min(each.source.n_entries, _ENTRIES))
        parts.append(stored.column.floats())
    values: Floats = np.concatenate(parts)
    return values[np.isfinite(values)]


def _separation(signal: Floats, background: Floats) -> float:
    """The Kolmogorov-Smirnov distance, without weights: enough to choose where to start."""
    signal, background = (values[~np.isin(values, SENTINELS)] for values in (signal, background))
    if not (len(signal) and len(background)):
        return 0.0
    return float(ks_2samp(signal, background, method="asymp").statistic)
