"""What a run will compute, and where each product is kept.

Each product's name holds a digest of all that it depends on, from `evsel.steps.digests`. So a product
that exists is up to date, and no stale one can be taken for it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evsel.config.analysis import Analysis
from evsel.config.explore import needs_scores
from evsel.config.loader import Settings, load_settings
from evsel.errors import EvselError, SettingsError
from evsel.steps.digests import digests_of
from evsel.storage import digest

CACHE = Path(".evsel")
TABLES = CACHE / "tables"
PLOTS = CACHE / "plots"
MODELS, SCORES, TRAINED = "models", "scores", "trained.json"
"""The content of a classifier's folder."""
CALIBRATED, COLUMNS = "calibrated.json", "columns"
"""The content of the calibrations' folder, beside `MODELS`."""
REWEIGHTED = "reweighted.json"
"""The names of the reweightings, in the folder of their factors."""


@dataclass(frozen=True)
class Plan:
    """A snapshot of the settings, so that an edit during a run cannot reach half of it."""

    settings: Settings
    catalogue: Path
    reweighted: Path | None
    """The folder of the factors of `reweight`, if there is any."""
    calibrated: Path | None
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
    def saved(self) -> Path:
        """Where the plan itself is kept."""
        return CACHE / "plans" / f"{digest(self)}.json"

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


def toy_files(settings: Settings) -> list[str]:
    """The input files that the workflow generates."""
    folder, toys = settings.toy_folder, settings.analysis.toys
    return [str(Path(folder) / name) for name in toys.files] if folder and toys else []


def make_plan(settings: Settings) -> Plan:
    """Name every product of an analysis, without opening an event file."""
    analysis, records = settings.analysis, CACHE / "records"
    keys = digests_of(settings, toy_files(settings))
    classifiers = {name: CACHE / "classifiers" / key for name, key in keys.classifiers.items()}
    explorations = {name: records / f"explored-{key}.json" for name, key in keys.explorations.items()}
    return Plan(
        settings,
        catalogue=records / f"catalogue-{keys.events}.json",
        calibrated=CACHE / "calibrated" / keys.calibrated if keys.calibrated else None,
        reweighted=CACHE / "reweighted" / keys.reweighted if keys.reweighted else None,
        classifiers=classifiers,
        trained=records / f"trained-{digest(sorted(classifiers.values()))}",
        probes=records / f"probes-{keys.probes}.json" if keys.probes else None,
        survey=records / f"survey-{keys.survey}.json",
        drawn=records / f"drawn-{keys.drawn}",
        explorations=explorations,
        explored=records / f"explored-{digest(sorted(explorations.values()))}",
        result=records / f"result-{keys.result}.json",
        published=CACHE / "published" / analysis.name / keys.published,
    )
