"""What a run will compute, and where each product is kept.

Each product's name holds a digest of all that it depends on: settings, input files, the user's code
and evsel's. So a product that exists is up to date, and no stale one can be taken for it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evsel.config.analysis import Analysis
from evsel.config.classifiers import Learning
from evsel.config.explore import needs_scores
from evsel.config.loader import Settings, load_settings
from evsel.errors import EvselError, SettingsError
from evsel.events.recipe import code_of, recipe_for
from evsel.storage import code_version, digest, file_digest

CACHE = Path(".evsel")
TABLES = CACHE / "tables"
PLOTS = CACHE / "plots"
MODELS, SCORES, TRAINED = "models", "scores", "trained.json"
"""The content of a classifier's folder."""
PREPARED, COLUMNS = "prepared.json", "columns"
"""The content of the calibrations' folder, beside `MODELS`."""

_LOOK: dict[str, Any] = {
    "name": True,
    "plots": True,
    "export": True,
    "chunk_size": True,
    "samples": {"__all__": {"label", "colour", "files"}},
    "variables": {"__all__": {"label", "unit", "log"}},
}
"""Settings that change no number."""
_CLASSIFYING = dict.fromkeys(
    [
        "classifiers",
        "use",
        "cut",
        "fit",
        "folds",
        "holdout",
        "seed",
        "negative_weights",
        "training_memory_gb",
        "checks",
        "explore",
    ],
    True,
)
"""Settings that the survey does not depend on."""
_NOT_TRAINED_ON = dict.fromkeys(
    [
        "classifiers",
        "use",
        "cut",
        "fit",
        "variables",
        "blind",
        "systematics",
        "spectators",
        "categories",
        "explore",
        "checks",
    ],
    True,
)


@dataclass(frozen=True)
class Plan:
    """A snapshot of the settings, so that an edit during a run cannot reach half of it."""

    settings: Settings
    catalogue: Path
    reweighted: Path | None
    """The folder of the factors of `reweight`, if there is any."""
    prepared: Path | None
    """The folder of the calibrations, if there are any."""
    classifiers: dict[str, Path]
    """A folder for each, with its models and scores."""
    trained: Path
    probes: Path | None
    """None unless a costly check is switched on."""
    survey: Path
    drawn: Path
    explorations: dict[str, Path]
    """The record of each method under `explore`."""
    explored: Path
    result: Path
    published: Path
    """Exists only while `results` shows this plan. It holds the headline."""

    @property
    def analysis(self) -> Analysis:
        """The settings of the analysis."""
        return self.settings.analysis

    @property
    def explores_scores(self) -> bool:
        """Whether exploring must wait for the classifiers."""
        return any(needs_scores(self.analysis, each) for each in self.analysis.explorations.values())

    @property
    def results(self) -> Path:
        """The folder that users read."""
        return Path("results") / self.analysis.name

    @property
    def batches(self) -> Path:
        """The names of the jobs that read the files, on a batch system."""
        return TABLES / f"batches-{self.catalogue.name}"

    @property
    def logs(self) -> Path:
        """Where each step leaves its time and memory."""
        return CACHE / "logs" / self.analysis.name

    @property
    def mistakes(self) -> Path:
        """Where a step that fails through a user's mistake leaves the message."""
        return self.logs / "mistakes"

    def explain(self, error: EvselError) -> str:
        """The message of a step's error, with the files and lines of the settings at fault."""
        return (
            self.settings.origins.explain(error.problems) if isinstance(error, SettingsError) else str(error)
        )


def checked_settings(path: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Load settings that are fit to run. If they are not, the error also lists what the files show."""
    settings = load_settings(path, overrides)
    if settings.problems:
        from evsel.steps.check import find_problems

        raise EvselError(settings.origins.explain(find_problems(settings, cores=1)))
    return settings


def deciding_settings(analysis: Analysis) -> dict[str, Any]:
    """The settings on which a number of the result can depend, but for the lists of files."""
    return analysis.model_dump(mode="json", exclude=_LOOK)


def toy_files(settings: Settings) -> list[str]:
    """The input files that the workflow generates."""
    folder, toys = settings.toy_folder, settings.analysis.toys
    return [str(Path(folder) / name) for name in toys.files] if folder and toys else []


def make_plan(settings: Settings) -> Plan:
    """Name every product of an analysis, without opening an event file."""
    analysis, generated = settings.analysis, toy_files(settings)

    def without(*groups: dict[str, Any]) -> dict[str, Any]:
        return analysis.model_dump(exclude={key: value for group in groups for key, value in group.items()})

    for name, paths in settings.files.items():
        recipe_for(settings, name).look_up(paths)
    inputs = {
        name: [recipe.key(), [path if path in generated else recipe.state_of(path) for path in paths]]
        for name, paths in settings.files.items()
        for recipe in [recipe_for(settings, name)]
    }
    events = digest(code_version(), inputs, analysis.toys, _checked(analysis))
    classifiers = {
        name: CACHE
        / "classifiers"
        / digest(events, without(_LOOK, _NOT_TRAINED_ON), _learning(settings, classifier))
        for name, classifier in analysis.classifiers.items()
    }
    late = [recipe_for(settings, name).late for name in settings.files if analysis.calibrations]
    prepared = digest(events, without(_LOOK, _NOT_TRAINED_ON), late) if analysis.calibrations else None
    result = digest(events, without(_LOOK), classifiers)
    survey = digest(
        events,
        without(_LOOK, _CLASSIFYING),
        bool(classifiers),
        analysis.blinding,
        _listed(analysis),
        prepared,
    )
    survey = result if analysis.blinding == "above_cut" else survey
    probes = digest(classifiers, analysis.use, analysis.checks, analysis.all_features)
    reweighted = analysis.reweight and digest(events, without(_LOOK, _CLASSIFYING, _NOT_TRAINED_ON), prepared)
    records = CACHE / "records"
    unscored = [survey, analysis.seed, analysis.negative_weights]
    explorations = {
        name: records / f"explored-{digest(result if needs_scores(analysis, each) else unscored, each)}.json"
        for name, each in analysis.explorations.items()
    }
    return Plan(
        settings,
        catalogue=records / f"catalogue-{events}.json",
        reweighted=CACHE / "reweighted" / reweighted if reweighted else None,
        prepared=CACHE / "prepared" / prepared if prepared else None,
        classifiers=classifiers,
        trained=records / f"trained-{digest(sorted(classifiers.values()))}",
        probes=records / f"probes-{probes}.json" if classifiers and analysis.checks.are_wanted else None,
        survey=records / f"survey-{survey}.json",
        drawn=records / f"drawn-{digest(survey, without(_CLASSIFYING))}",
        explorations=explorations,
        explored=records / f"explored-{digest(sorted(explorations.values()))}",
        result=records / f"result-{result}.json",
        published=CACHE / "published" / analysis.name / digest(result, analysis),
    )


def _learning(settings: Settings, model: Learning) -> list[object]:
    """A model's own settings, the code of an imported class, and the criterion that a search goes by."""
    code = [] if model.kind else code_of([model.model], settings.folders)
    follows_cut = model.search and model.search.metric == "cut"
    return [model, list(map(file_digest, code)), follows_cut and settings.analysis.cut]


def _listed(analysis: Analysis) -> list[object]:
    """What the survey takes from the classifiers."""
    return [analysis.all_features, analysis.plotted]


def _checked(analysis: Analysis) -> list[object]:
    """What the checks for leaking features depend on; they run while the files are bound."""
    sources = [sample.from_regions for sample in analysis.samples.values()]
    regressed = [each.features for each in analysis.calibrations.values()]
    counted = list(analysis.counted) if analysis.categories else []
    features = [sorted(analysis.all_features), regressed] if analysis.classifiers else []
    return [sources, counted, features] if counted or features else []
