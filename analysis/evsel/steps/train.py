"""Train the classifiers that are not cached, and score every event."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path

from evsel.config.analysis import SIGNAL_REGION
from evsel.config.samples import Role
from evsel.errors import EvselError, SettingsError, blaming
from evsel.events.scores import write_scores
from evsel.events.views import Events
from evsel.learn import store
from evsel.learn.diagnosis import describe
from evsel.learn.libraries import reproducibly
from evsel.learn.search import searched
from evsel.learn.training import train
from evsel.steps.check import check_models
from evsel.steps.inputs import Trained, open_events
from evsel.steps.plan import MODELS, SCORES, TRAINED, Plan
from evsel.steps.tallies.cutflow import cutflow_in_words
from evsel.steps.training_sets import classifier_set, fold_rule, task_of
from evsel.storage import atomically, save


def run(plan: Plan, *, cores: int) -> None:
    """Fill the folder of each classifier."""
    if problems := check_models(plan.settings):
        raise SettingsError(problems)
    events = open_events(plan)
    events.fixed_factors = {}
    _refuse_empty_classes(events)
    events.fold_rule = events.fold_rule or fold_rule(events)
    for name, folder in plan.classifiers.items():
        if not folder.exists():
            with blaming(("classifiers", name), EvselError), atomically(folder) as scratch:
                _train_one(plan, events, name, scratch, cores)
    save(list(plan.classifiers.values()), plan.trained)


def _train_one(plan: Plan, events: Events, name: str, folder: Path, cores: int) -> None:
    classifier, rule = plan.analysis.classifiers[name], events.fold_rule
    assert rule is not None
    task = task_of(plan, classifier_set(events, name), classifier, cores)
    search, chosen = searched(task, plan.analysis.cut)
    models = train(task, chosen)
    with reproducibly():
        store.save(models, folder / MODELS, fold_rule=asdict(rule), trust=classifier.trusted)
        write_scores(
            models.score,
            models.inputs,
            rule,
            events.shelf,
            list(events.variations),
            folder=folder / SCORES,
            cores=cores,
        )
        save(Trained(replace(describe(task, models), search=search), rule), folder / TRAINED)


def _refuse_empty_classes(events: Events) -> None:
    roles: list[Role] = ["signal", "background"]
    for role, names in [
        (r, of(r)) for of in (events.analysis.trained_on, events.analysis.named) for r in roles
    ]:
        view = events.together(names, SIGNAL_REGION)
        if not view.weight.sum() > 0:
            found = f"a {role} yield of {view.weight.sum():.4g}" if len(view) else f"no {role} event"
            flows = "\n".join(f"  {name}: {cutflow_in_words(events, name)}" for name in names)
            message = f"the signal region has {found} to train on; loosen the cut that removes them:\n{flows}"
            raise SettingsError.at(("classifiers",), message)
