"""Run the methods of `explore` that are not cached."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.config.explore import FEWEST_EVENTS, Exploration, explored_samples, run_of
from evsel.errors import EvselError, SettingsError, blaming, listing
from evsel.events import columns
from evsel.events.hashing import event_keys, places
from evsel.events.origins import id_values, origins
from evsel.events.view import View
from evsel.events.views import Events
from evsel.explore.anomalies import Register
from evsel.explore.cloud import Cloud
from evsel.explore.running import explore
from evsel.learn.linear import Standardiser
from evsel.learn.weights import without_signs
from evsel.parallel import in_processes
from evsel.records.exploration import Explored, Origin
from evsel.steps.check import check_methods
from evsel.steps.inputs import open_events
from evsel.steps.plan import Plan
from evsel.steps.tallies.cutting import set_cuts
from evsel.storage import save


def run(plan: Plan, *, cores: int) -> None:
    """Write the record of each method. With `blind: above_cut`, what may be shown depends on the cuts."""
    if problems := check_methods(plan.settings):
        raise SettingsError(problems)
    events = open_events(plan, scored=plan.explores_scores)
    if plan.analysis.blinding == "above_cut":
        set_cuts(events)

    def write(name: str) -> None:
        with blaming(("explore", "methods", name), EvselError):
            save(explore_events(events, plan.analysis.explorations[name]), plan.explorations[name])

    names = [name for name, path in plan.explorations.items() if not path.exists()]
    in_processes(write, names, cores=cores, title="Exploring")
    save(list(plan.explorations.values()), plan.explored)


def explore_events(events: Events, settings: Exploration) -> Explored:
    """Run one method on the events that its settings name."""
    analysis, samples = events.analysis, explored_samples(events.analysis, settings)
    region = settings.region or next(iter(analysis.all_regions))
    view = events.together(samples, region)
    view = replace(view, parts=tuple(part for part in view.parts if len(part.rows)))
    if len(view) < FEWEST_EVENTS:
        why = "; data are blinded there, so name a control region under 'region'" if view.is_partial else ""
        raise EvselError(
            f"the region {region!r} shows {len(view)} events of {listing(samples)}, "
            f"and {FEWEST_EVENTS} are needed{why}"
        )
    cloud = _cloud(view, settings)
    record = explore(cloud, settings, _register(view, settings), region=region, seed=analysis.seed)
    return replace(record, notes=[*_notes(view, cloud), *record.notes])


def _cloud(view: View, settings: Exploration) -> Cloud:
    analysis = view.events.analysis
    features = settings.features or analysis.features
    raw = np.column_stack([view.values(name) for name in features])
    part, names = _part_numbers(view), [analysis.process_of(part.sample) for part in view.parts]
    processes = list(dict.fromkeys(names))
    process = np.array([processes.index(name) for name in names])[part]
    weight = _weights(view, raw, part)
    if settings.balance:
        weight = weight / np.maximum(np.bincount(process, weight), 1e-300)[process]
    codes = [number for number, name in enumerate(features) if name in analysis.categorical]
    try:
        scaler = Standardiser(settings.scaler, codes).fit(raw, sample_weight=weight)
    except ValueError as error:
        raise EvselError(str(error)) from error
    # Samples may number their events alike, and lots from the key alone would all lie in one fold.
    salts = np.array([zlib.crc32(part.sample.encode()) for part in view.parts], np.uint64)
    lots = 1 - places(event_keys([view.column(columns.KEY, np.uint64), salts[part]]), analysis.seed)
    return Cloud(
        x=np.ascontiguousarray(scaler.transform(raw)),
        raw=raw,
        weight=weight,
        priority=weight / lots,
        process=process,
        rows=np.arange(len(weight)),
        score=view.score(settings.score) if settings.score else None,
        columns=scaler.get_feature_names_out(features),
        features=list(features),
        processes=processes,
    )


def _part_numbers(view: View) -> Integers:
    return np.repeat(np.arange(len(view.parts)), [len(part.rows) for part in view.parts])


def _weights(view: View, raw: Floats, part: Integers) -> Floats:
    analysis, everything = view.events.analysis, np.ones(len(view), bool)
    weight, _ = without_signs(
        raw.T, view.weight, part, everything, rule=analysis.negative_weights, seed=analysis.seed
    )
    if not weight.any():
        raise EvselError("no sample has a positive yield in this region; loosen the selection")
    return weight


def _register(view: View, settings: Exploration) -> Register:
    analysis, part_of = view.events.analysis, _part_numbers(view)
    rows, runs = [], []
    for number, part in enumerate(view.parts):
        if analysis.samples[part.sample].role == "data" and (name := run_of(analysis, settings, part.sample)):
            column = columns.identifier(analysis.ids_of(part.sample).index(name))
            runs.append(id_values(view.events.table(part.sample).column(column)[part.rows]))
            rows.append(np.flatnonzero(part_of == number))
    none = np.empty(0, np.int64)
    return Register(partial(_origins, view), np.concatenate(rows or [none]), np.concatenate(runs or [none]))


def _origins(view: View, positions: Integers) -> list[Origin]:
    part_of, row = _part_numbers(view), np.concatenate([part.rows for part in view.parts])
    found: dict[int, Origin] = {}
    for number, part in enumerate(view.parts):
        own = positions[part_of[positions] == number]
        found |= zip(own.tolist(), origins(view.events, part.sample, row[own]), strict=True)
    return [found[position] for position in positions.tolist()]


def _notes(view: View, cloud: Cloud) -> Iterator[str]:
    if view.is_partial:
        yield "Blinded data are left out."
    if n_negative := int(np.count_nonzero(view.weight < 0)):
        yield f"{n_negative:,} events have a negative weight, and follow `negative_weights` as in training."
    if incomplete := [
        name for name, row in zip(cloud.features, cloud.raw.T, strict=True) if np.isnan(row).any()
    ]:
        yield f"Missing values of {listing(incomplete)} are filled in, and flagged in further columns."
