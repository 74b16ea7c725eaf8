"""The products of earlier steps, opened for a later one."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from evsel.events.catalogue import Catalogue
from evsel.events.folds import FoldRule
from evsel.events.scores import Scores
from evsel.events.views import Events
from evsel.records.calibration import CalibrationResult
from evsel.records.training import Training
from evsel.steps.plan import CALIBRATED, COLUMNS, SCORES, TABLES, TRAINED, Plan
from evsel.storage import digest, load


@dataclass(frozen=True)
class Trained:
    """What a classifier's folder holds beside its models and scores."""

    training: Training
    fold_rule: FoldRule


@dataclass(frozen=True)
class Calibrated:
    """What the calibrations' folder holds beside their models. The classifiers take its folds."""

    fold_rule: FoldRule
    calibrations: dict[str, CalibrationResult]


def open_events(plan: Plan, *, scored: bool = False, reweighted: Path | None = None) -> Events:
    """The events of a plan; no step gets them while a control region would show blinded ones.

    `reweighted` is the folder of the reweightings so far, while those are being fitted.
    """
    catalogue = load(Catalogue, plan.catalogue)
    folders = plan.classifiers if scored else {}
    scores = {name: Scores(catalogue, folder / SCORES) for name, folder in folders.items()}
    rule = next((load(Trained, folder / TRAINED).fold_rule for folder in folders.values()), None)
    if plan.calibrated:
        rule = load(Calibrated, plan.calibrated / CALIBRATED).fold_rule
    events = Events(
        plan.analysis, catalogue, TABLES, scores, rule, [plan.calibrated / COLUMNS] if plan.calibrated else []
    )
    if root := reweighted or plan.reweighted:
        paths = {name: root / digest(name) for name in plan.analysis.reweight}
        events.reweightings = {
            name: Scores(catalogue, path) for name, path in paths.items() if not reweighted or path.exists()
        }
    events.refuse_overlap()
    return events
