"""What each product depends on: settings, input files, the user's code and evsel's.

The groups below list what a product ignores. So a new setting reruns everything until it is listed, and
forgetting it costs time but never gives a stale number.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from evsel.config.analysis import Analysis
from evsel.config.classifiers import Learning
from evsel.config.explore import needs_scores
from evsel.config.loader import Settings
from evsel.events.recipe import checked_on_opening, recipe_for
from evsel.events.watched import code_of
from evsel.storage import code_version, digest, file_digest

_LOOK: dict[str, Any] = {
    "name": True,
    "plots": True,
    "export": True,
    "chunk_size": True,
    "samples": {"__all__": {"label", "colour", "files"}},
    "variables": {"__all__": {"label", "unit", "log"}},
}
"""Settings that change no number."""
_CHOICES = {"classifiers", "use", "cut", "fit", "checks", "explore"}
"""What is done with the events. A classifier depends on its own block alone."""
_NOT_SURVEYED = {*_CHOICES, "folds", "holdout", "seed", "negative_weights", "training_memory_gb"}
_NOT_TRAINED_ON = {*_CHOICES, "variables", "blind", "systematics", "spectators", "categories"}


@dataclass(frozen=True)
class Digests:
    """One for each product, in the order of the steps; None for a step that does not run."""

    events: str
    calibrated: str | None
    reweighted: str | None
    classifiers: dict[str, str]
    probes: str | None
    survey: str
    drawn: str
    explorations: dict[str, str]
    result: str
    published: str


def deciding_settings(analysis: Analysis) -> dict[str, Any]:
    """The settings on which a number of the result can depend, but for the lists of files."""
    return analysis.model_dump(mode="json", exclude=_LOOK)


def digests_of(settings: Settings, generated: Collection[str]) -> Digests:
    """Name every product. The files that are `generated` need not exist yet."""
    analysis = settings.analysis
    events = digest(code_version(), _inputs(settings, generated), analysis.toys, checked_on_opening(analysis))

    def without(ignored: Collection[str]) -> str:
        return digest(events, analysis.model_dump(exclude=_LOOK | dict.fromkeys(ignored, True)))

    trained_on, calibrated, reweighted, probes = without(_NOT_TRAINED_ON), None, None, None
    if analysis.calibrations:
        calibrated = digest(trained_on, [recipe_for(settings, name).late for name in settings.files])
    if analysis.reweight:
        reweighted = digest(without(_NOT_SURVEYED | _NOT_TRAINED_ON), calibrated)
    classifiers = {
        name: digest(trained_on, _learning(settings, each)) for name, each in analysis.classifiers.items()
    }
    if classifiers and analysis.checks.are_wanted:
        probes = digest(classifiers, analysis.use, analysis.checks, analysis.all_features)
    result = digest(without(()), classifiers)
    if analysis.blinding == "above_cut":
        survey = result
    else:
        survey = digest(without(_NOT_SURVEYED), _listed(analysis), calibrated)
    unscored = [survey, analysis.seed, analysis.negative_weights]
    return Digests(
        events=events,
        calibrated=calibrated,
        reweighted=reweighted,
        classifiers=classifiers,
        probes=probes,
        survey=survey,
        drawn=digest(survey, analysis.model_dump(exclude=_NOT_SURVEYED)),
        explorations={
            name: digest(result if needs_scores(analysis, each) else unscored, each)
            for name, each in analysis.explorations.items()
        },
        result=result,
        published=digest(result, analysis),
    )


def _inputs(settings: Settings, generated: Collection[str]) -> dict[str, object]:
    """Each sample's recipe, and the state of its files."""
    recipes = {name: recipe_for(settings, name) for name in settings.files}
    for name, recipe in recipes.items():
        recipe.look_up(settings.files[name])
    return {
        name: [recipe.key(), [p if p in generated else recipe.state_of(p) for p in settings.files[name]]]
        for name, recipe in recipes.items()
    }


def _learning(settings: Settings, model: Learning) -> list[object]:
    """A model's own settings, the code of an imported class, and the criterion that a search goes by."""
    code = [] if model.kind else code_of([model.model], settings.folders)
    follows_cut = model.search and model.search.metric == "cut"
    return [model, list(map(file_digest, code)), follows_cut and settings.analysis.cut]


def _listed(analysis: Analysis) -> list[object]:
    """What the survey takes from the classifiers."""
    return [bool(analysis.classifiers), analysis.blinding, analysis.all_features, analysis.plotted]
