"""Rows that share an id: several candidates of an event, or a mistaken id. Blinded rows are not seen."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from evsel.errors import listing
from evsel.events.view import View
from evsel.events.views import Events

_MOST_CANDIDATES = 5
_EVENT_NUMBER = re.compile(r"(?i)event|evt")
_EFFECT = "errors, tests and figures of merit are those of fewer events than rows"


def candidates_per_event(events: Events) -> dict[str, float]:
    """The mean for each sample that has several, in the largest region where it has."""
    return {name: _mean(view) for name, view in _with_repeats(events).items()}


def about_repeats(events: Events) -> Iterator[str]:
    """True candidates are few, are stored next to each other, and share an event number."""
    doubtful = [
        f"{name} ({_mean(view):.3g} an event)"
        for name, view in _with_repeats(events).items()
        if _mean(view) > _MOST_CANDIDATES
        or _is_scattered(view)
        or not any(map(_EVENT_NUMBER.search, events.analysis.ids_of(name)))
    ]
    if doubtful:
        yield (
            f"Rows of {listing(doubtful)} share an event_id, and count as candidates of one event: "
            f"{_EFFECT}. If they are different events, add to event_id what tells them apart."
        )
    samples = events.analysis.samples
    if sharing := [n for n, crosses in events.with_candidates.items() if crosses and samples[n].is_simulated]:
        yield (
            f"Rows of different samples ({listing(sharing)}) share an event_id in one file, and count as "
            f"candidates of one event: {_EFFECT}. If each sample numbers its own events, add to event_id the "
            "branch that 'where' parts them by."
        )


def _with_repeats(events: Events) -> dict[str, View]:
    analysis, found = events.analysis, {}
    for name in events.with_candidates:
        views = [events.view(name, region) for region in analysis.all_regions]
        if views := [view for view in views if view.event is not None]:
            found[name] = max(views, key=len)
    return found


def _mean(view: View) -> float:
    return len(view) / len(view.event_weight)


def _is_scattered(view: View) -> bool:
    assert view.event is not None
    return bool(np.count_nonzero(np.diff(view.event)) >= len(view.event_weight))
