"""The score and the decision of each event, as every export spells them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from evsel.arrays import Array
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.selection import Cut
from evsel.report.names import distinct_names
from evsel.steps.inputs import open_events
from evsel.steps.plan import Plan


def decided_events(plan: Plan, cuts: Mapping[str, Cut]) -> Events:
    """The events of a finished run, with its cuts."""
    events = open_events(plan, scored=True)
    events.cuts = cuts
    return events


def decisions(view: View, use: str | None) -> dict[str, Array]:
    """Columns for the classifier in use and, where there are several, for each under its name."""
    analysis = view.events.analysis
    found: dict[str, Array] = {"category": view.category()} if analysis.categories else {}
    if use is None:
        return found | {"passes": np.ones(len(view), bool)}
    found |= {"fold": view.fold().astype(np.int16), "score": view.score(use), "passes": view.passes(use)}
    if any(len(category.edges[0]) > 1 for category in view.events.cuts[use].categories):
        found["score_bin"] = view.score_bin(use)
    for name, stem in branch_names(analysis.classifiers if len(analysis.classifiers) > 1 else {}).items():
        found |= {f"score_{stem}": view.score(name), f"passes_{stem}": view.passes(name)}
    return found


def branch_names(names: Mapping[str, object]) -> dict[str, str]:
    """For each of the user's names, one that ROOT's expressions take."""
    stems = distinct_names(names, reserved=["bin"])
    return {name: stem.replace("-", "__") for name, stem in stems.items()}
