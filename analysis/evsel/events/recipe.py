"""What must be computed from the files of one sample, and the key under which that is cached."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from evsel.config.analysis import Analysis
from evsel.config.backgrounds import Sidebands
from evsel.config.classifiers import FoldsBy
from evsel.config.eras import GOOD_LUMINOSITY
from evsel.config.friends import Friend
from evsel.config.loader import Settings
from evsel.config.samples import PerFile, Sample, SumOfWeights
from evsel.config.selection import Define
from evsel.config.side_files import friends_of
from evsel.config.systematics import MemberSums
from evsel.errors import Key, spell_key
from evsel.events.formats.remote import look_up
from evsel.events.watched import code_of, digest_of, file_state, user_code
from evsel.expressions.definitions import Definitions, Written
from evsel.storage import digest, file_digest, reading_version

if TYPE_CHECKING:
    # It needs NumPy, which a plan without corrections can do without.
    from evsel.expressions.lookups import Lookup

GENERATOR_WEIGHT = "generator_weight"
_CERTIFIED = "__certified"
"""The function behind `good_luminosity`."""


@dataclass(frozen=True)
class Variation:
    """One side of a systematic, or one member of an envelope."""

    systematic: str
    side: Literal["up", "down"] = "up"
    member: int | None = None
    """The index in the envelope's list of factors."""

    def __str__(self) -> str:
        return f"{self.side if self.member is None else self.member} {self.systematic}"


@dataclass(frozen=True)
class Late:
    """The expressions that use a calibration."""

    regions: dict[str, Written] = field(default_factory=dict)
    blind: Written | None = None
    values: dict[str, Written] = field(default_factory=dict)


@dataclass(frozen=True)
class Envelope:
    """A list of factors on each event's weight."""

    factors: Written
    indices: list[int]
    totals: MemberSums | Literal["generated", "sample"] | None
    """With `keep_total`: a bookkeeping tree, all entries' generator weights, or the cutflow's first row."""


@dataclass(frozen=True)
class Recipe:
    """The expressions of one sample, each with the setting that it came from."""

    sample: str
    is_data: bool
    tree: Written | None
    definitions: Definitions
    where: Written | None
    ids: list[Written]
    weights: dict[str, Written]
    preselection: dict[str, Written]
    regions: dict[str, Written]
    blind: Written | None
    values: dict[str, Written]
    factors: dict[str, Written]
    fold: Written | None
    variations: dict[Variation, dict[str, Written]]
    sum_of_weights: SumOfWeights | None
    """None unless the files must be read for it."""
    cross_section: PerFile | None
    max_entries: int | None
    """How much of each file a trial reads."""
    envelopes: dict[str, Envelope]
    friends: dict[Key, tuple[Friend, str | None]]
    """Each with its resolved folder."""
    late: Late = field(default_factory=Late)

    def friends_of(self, path: str) -> list[tuple[Key, str, str | None]]:
        """The setting, the file and the tree of each friend of a file."""
        return [(key, each.path_for(path, folder), each.tree) for key, (each, folder) in self.friends.items()]

    def look_up(self, paths: Iterable[str]) -> None:
        """Ask the servers anew for `state_of` those files and friends that are URLs."""
        look_up(name for path in paths for name in (path, *(each for _, each, _ in self.friends_of(path))))

    def state_of(self, path: str) -> list[object]:
        """What changes whenever a file or one of its friends does."""
        return [file_state(path), *((file_state(other), tree) for _, other, tree in self.friends_of(path))]

    def key(self) -> str:
        """A digest of all that decides the content of the sample's event tables."""
        definitions = self.definitions
        return digest(
            reading_version(),
            [_texts(part) for part in (self.tree, self.where, self.ids, self.weights, self.preselection)],
            [_texts(part) for part in (self.regions, self.blind, self.fold, self.variations)],
            [
                sorted(self.values),
                sorted(self.factors),
                self.is_data,
                self.sum_of_weights,
                self.cross_section,
                self.max_entries,
            ],
            [definitions.objects, definitions.missing, definitions.calibrations, definitions.defaults],
            {name: define for name, (_, define) in definitions.defines.items()},
            {name: [each.factors.text, each.indices, each.totals] for name, each in self.envelopes.items()},
            {name: lookup.identity for name, lookup in definitions.lookups.items()},
            list(map(file_digest, user_code(definitions))),
        )


def recipe_for(settings: Settings, name: str) -> Recipe:
    """Merge the analysis's settings with a sample's own."""
    analysis, sample = settings.analysis, settings.analysis.samples[name]
    own: Key = ("samples", name)
    tree = _own_or_shared(own, "tree", sample.tree, analysis.tree)
    ids_key = ("event_id",) if sample.event_id is None else (*own, "event_id")
    defines: dict[str, tuple[Key, Define]] = {
        define: ((*key, "define", define), text)
        for key, block in analysis.blocks_of(name).items()
        for define, text in block.define.items()
    }
    certified, good_luminosity = _good_luminosity(settings, sample)
    values = {
        text: Written(key, text) for text, key in (analysis.explored_keys | analysis.plotted_keys).items()
    }
    recipe = Recipe(
        sample=name,
        is_data=sample.role == "data",
        tree=tree,
        definitions=Definitions(
            analysis.objects,
            defines,
            analysis.missing,
            analysis.defaults,
            tuple(settings.folders),
            lookups=_corrections(settings, sample) | certified,
        ),
        where=Written((*own, "where"), sample.where) if sample.where else None,
        ids=[Written((*ids_key, i), text) for i, text in enumerate(analysis.ids_of(name))],
        weights=_weights(analysis, name) if sample.is_simulated else {},
        preselection=good_luminosity | _written(("preselection",), analysis.preselection),
        regions=_written(("regions",), analysis.all_regions)
        | {
            f" category {name}": each for name, each in _written(("categories",), analysis.categories).items()
        },
        blind=Written(("blind",), analysis.blind) if analysis.blinding == "expression" else None,
        values=values,
        factors={
            other.factor: Written(("samples", key, "factor"), other.factor)
            for key, other in analysis.samples.items()
            if isinstance(other.factor, str)
        },
        fold=Written(("folds", "by"), analysis.folds.by) if isinstance(analysis.folds, FoldsBy) else None,
        variations=dict(_variations(analysis, name)),
        sum_of_weights=None if isinstance(sample.sum_of_weights, float) else sample.sum_of_weights,
        cross_section=sample.cross_section_pb if isinstance(sample.cross_section_pb, PerFile) else None,
        max_entries=analysis.max_events and -(-analysis.max_events // max(len(settings.files[name]), 1)),
        envelopes=dict(_envelopes(analysis, name)),
        friends={
            key: (friend, settings.side_files.get(spell_key(key)))
            for key, friend in friends_of(analysis, name).items()
        },
    )
    return _with_calibrations(recipe, analysis) if analysis.calibrations else recipe


def _with_calibrations(recipe: Recipe, analysis: Analysis) -> Recipe:
    """Set the late expressions aside, and store what they and the calibrations need."""
    from evsel.expressions.late import Lateness

    definitions = replace(recipe.definitions, calibrations=tuple(analysis.calibrations))
    lateness = Lateness(definitions)
    late = Late(
        {name: each for name, each in recipe.regions.items() if lateness.is_late(each)},
        recipe.blind if recipe.blind and lateness.is_late(recipe.blind) else None,
        {name: each for name, each in recipe.values.items() if lateness.is_late(each)},
    )
    values = {name: each for name, each in recipe.values.items() if name not in late.values}
    waiting = [*late.regions.values(), *late.values.values(), *filter(None, [late.blind])]
    factors = recipe.factors | {part.text: part for each in waiting for part in lateness.inputs(each)}
    for name, calibration in analysis.calibrations.items():
        for i, text in enumerate(calibration.features):
            values.setdefault(text, Written(("calibrations", name, "features", i), text))
        if recipe.sample in analysis.calibrated_on(calibration):
            factors[calibration.target] = Written(("calibrations", name, "target"), calibration.target)
    return replace(
        recipe,
        definitions=definitions,
        regions={name: each for name, each in recipe.regions.items() if name not in late.regions},
        blind=None if late.blind else recipe.blind,
        values=values,
        factors=factors,
        late=late,
    )


def checked_on_opening(analysis: Analysis) -> list[object]:
    """The settings beyond the recipes that the checks of an opened file depend on; empty if none apply."""
    sources = [
        [name, sample.from_regions, sample.is_counted, isinstance(sample.factor, Sidebands) and sample.factor]
        for name, sample in analysis.samples.items()
        if sample.from_regions
    ]
    regressed = [each.features for each in analysis.calibrations.values()]
    return [*sources, *([sorted(analysis.all_features), regressed] if analysis.classifiers else [])]


def _own_or_shared(own: Key, key: str, text: str | None, shared: str | None) -> Written | None:
    return Written((*own, key), text) if text else Written((key,), shared) if shared else None


def _written(key: Key, texts: dict[str, str]) -> dict[str, Written]:
    return {name: Written((*key, name), text) for name, text in texts.items()}


def _weights(analysis: Analysis, name: str) -> dict[str, Written]:
    own = analysis.samples[name].generator_weight
    generator = _own_or_shared(("samples", name), GENERATOR_WEIGHT, own, analysis.generator_weight)
    named = {weight: Written(*setting) for weight, setting in analysis.weights_of(name).items()}
    return {GENERATOR_WEIGHT: generator or Written((GENERATOR_WEIGHT,), "1")} | named


def _side_file(settings: Settings, key: Key) -> tuple[Key, str, str]:
    """The key, the path and the digest. A file that is absent has been reported, and has neither."""
    path = settings.side_files.get(spell_key(key), "")
    return key, path, path and digest_of(file_state(path))


def _corrections(settings: Settings, sample: Sample) -> dict[str, Lookup]:
    found: dict[str, Lookup] = {}
    for key, block in settings.analysis.shared_with(sample).items():
        for name, correction in block.corrections.items():
            from evsel.expressions.lookups import CorrectionFile

            found[name] = CorrectionFile(*_side_file(settings, (*key, "corrections", name)), correction.key)
    return found


def _good_luminosity(settings: Settings, sample: Sample) -> tuple[dict[str, Lookup], dict[str, Written]]:
    """The function and the cut. Samples without a list get the row too, so that cutflows line up."""
    for key, block in reversed(settings.analysis.shared_with(sample).items()):
        if sample.role == "data" and (listed := block.good_luminosity):
            from evsel.expressions.lookups import LuminosityList

            lookup = LuminosityList(*_side_file(settings, (*key, "good_luminosity")))
            cut = Written(lookup.key, f"{_CERTIFIED}({listed.run}, {listed.block})")
            return {_CERTIFIED: lookup}, {GOOD_LUMINOSITY: cut}
    everything = Written(("good_luminosity",), "true")
    return {}, {GOOD_LUMINOSITY: everything} if settings.analysis.certifies_data else {}


def _envelopes(analysis: Analysis, name: str) -> Iterator[tuple[str, Envelope]]:
    for title, systematic in analysis.systematics.items():
        if systematic.envelope and name in analysis.touched_by(systematic):
            factors = Written(("systematics", title, "envelope"), systematic.envelope)
            envelope = Envelope(factors, systematic.indices, None)
            if isinstance(systematic.keep_total, MemberSums):
                envelope = replace(envelope, totals=systematic.keep_total)
            elif systematic.keep_total:
                is_generated = analysis.samples[name].cross_section_pb is not None
                envelope = replace(envelope, totals="generated" if is_generated else "sample")
            yield title, envelope


def _variations(analysis: Analysis, sample: str) -> Iterator[tuple[Variation, dict[str, Written]]]:
    for name, systematic in analysis.systematics.items():
        if sample in analysis.touched_by(systematic):
            for variation, substitutes in (
                (Variation(name, "up"), systematic.up),
                (Variation(name, "down"), systematic.down),
            ):
                if substitutes:
                    yield variation, _written(("systematics", name, variation.side), substitutes)


def _texts(part: Any) -> Any:
    """Expressions without their keys, so that moving one in the YAML file reads nothing again."""
    if isinstance(part, dict):
        return {str(name): _texts(value) for name, value in part.items()}
    if isinstance(part, list):
        return [_texts(value) for value in part]
    return part and part.text


def all_user_code(settings: Settings) -> set[Path]:
    """The files of the user's functions and classifiers."""
    classes = [each.model for each in settings.analysis.classifiers.values() if each.kind is None]
    functions = (user_code(recipe_for(settings, name).definitions) for name in settings.files)
    return set(code_of(classes, settings.folders)).union(*functions)
