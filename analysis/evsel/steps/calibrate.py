"""Train the calibrations, and give every event the columns that depend on them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from evsel.config.loader import Settings
from evsel.errors import EvselError, SettingsError, blaming
from evsel.events import columns
from evsel.events.calibrated import LateProgram
from evsel.events.catalogue import Catalogue
from evsel.events.folds import FoldRule
from evsel.events.recipe import recipe_for
from evsel.events.scores import Shelf
from evsel.events.views import Events
from evsel.learn import store
from evsel.learn.assessment import assess
from evsel.learn.libraries import reproducibly
from evsel.learn.scoring import FoldModels
from evsel.learn.search import searched
from evsel.learn.training import train
from evsel.records.calibration import CalibrationResult
from evsel.steps.check import check_models
from evsel.steps.inputs import Calibrated
from evsel.steps.plan import CALIBRATED, COLUMNS, MODELS, TABLES, Plan
from evsel.steps.training_sets import fold_rule, task_of, training_set
from evsel.storage import atomically, load, save


def run(plan: Plan, *, cores: int) -> None:
    """Fill the plan's folder `calibrated`."""
    assert plan.calibrated is not None
    if problems := check_models(plan.settings):
        raise SettingsError(problems)
    events = Events(plan.analysis, load(Catalogue, plan.catalogue), TABLES)
    events.fixed_factors = {}
    # Regions can depend on calibrations, so neither the folds nor the weights depend on regions.
    rule = events.fold_rule = fold_rule(events, columns.PRESELECTION)
    with atomically(plan.calibrated) as folder:
        models, results = {}, {}
        for name in plan.analysis.calibrations:
            with blaming(("calibrations", name), EvselError):
                models[name], results[name] = _calibrate(plan, events, name, folder / MODELS / name, cores)
        write_calibrated(plan.settings, events.shelf, rule, models, folder / COLUMNS, cores=cores)
        save(Calibrated(rule, results), folder / CALIBRATED)


def write_calibrated(
    settings: Settings,
    shelf: Shelf,
    rule: FoldRule,
    models: Mapping[str, FoldModels],
    folder: Path,
    *,
    cores: int,
) -> None:
    """Write the columns that depend on the calibrations, for all tables of a shelf."""
    scorers = {name: (each.features, each.score) for name, each in models.items()}
    programs = {name: LateProgram(recipe_for(settings, name)) for name in shelf.catalogue.samples}
    with reproducibly():
        shelf.write_beside(
            lambda sample, table: programs[sample].columns(table, rule.assign(sample, table), scorers),
            folder,
            cores=cores,
            title="Calibrating",
        )


def _calibrate(
    plan: Plan, events: Events, name: str, folder: Path, cores: int
) -> tuple[FoldModels, CalibrationResult]:
    settings, views, n_absent = plan.analysis.calibrations[name], {}, 0
    target = columns.factor(settings.target)
    for sample in plan.analysis.calibrated_on(settings):
        view = events.view(sample, columns.PRESELECTION)
        views[sample] = view.where(~np.isnan(view.column(target, np.float64)))
        n_absent += len(view) - len(views[sample])
    if not any(views.values()):
        raise EvselError("no preselected event has a value of the target; check 'target' and 'samples'")
    data = training_set(events, views, [], settings.features, target=target)
    if n_absent:
        data = replace(
            data, notes=[*data.notes, f"{n_absent:,} events without a target were not trained on."]
        )
    task = task_of(plan, data, settings, cores)
    search, chosen = searched(task, plan.analysis.cut)
    models = train(task, chosen)
    assert events.fold_rule is not None
    with reproducibly():
        store.save(models, folder, fold_rule=asdict(events.fold_rule))
        return models, assess(task, models, search, chosen[-1])
