"""Warnings about systematics, eras and friends."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.errors import SettingsError, listing
from evsel.events import columns
from evsel.events.views import Events


def about_reading(events: Events) -> list[str]:
    """What the settings ask for, but the files may not give."""
    return [*_idle_systematics(events), *_alternatives(events), *_eras(events), *_friends(events)]


def _idle_systematics(events: Events) -> Iterator[str]:
    analysis = events.analysis
    factors = {columns.factor(s.factor) for s in analysis.samples.values() if isinstance(s.factor, str)}
    for name, systematic in analysis.systematics.items():
        if not (systematic.up or systematic.down):
            continue
        sides = [variation for variation in events.variations if variation.systematic == name]
        tables = [events.table(sample) for sample in analysis.touched_by(systematic)]
        changed = {column for table in tables for side in sides for column in table.changed(side)}
        if any(table.n_rows for table in tables) and not changed:
            yield f"The systematic {name!r} changes nothing that the analysis uses."
        elif changed and changed <= factors:
            message = (
                "changes only the factor of a background from data, but 'up' and 'down' never reach data; "
                "use a 'scale' whose 'samples' names that background"
            )
            raise SettingsError.at(("systematics", name), message)


def _alternatives(events: Events) -> Iterator[str]:
    analysis = events.analysis
    for name, sample in analysis.samples.items():
        if sample.replaces is None:
            continue
        source = analysis.samples[sample.replaces]
        if lacking := [weight for weight in source.weights if weight not in sample.weights]:
            yield (
                f"{sample.replaces!r} has its own weight(s) {listing(lacking)}, but its alternative {name!r} "
                "has not, so the systematic includes their effect; repeat them there."
            )
        own, others = (
            {file.identity: file.tree for file in events.catalogue.samples[each].files}
            for each in (name, sample.replaces)
        )
        if (
            analysis.classifiers
            and not analysis.ids_of(name)
            and any(others.get(key, tree) != tree for key, tree in own.items())
        ):
            yield (
                f"{name!r} is another tree of the files of {sample.replaces!r}. Without an event_id, its "
                "events are scored by models that may have trained on them, which biases the systematic."
            )


def _eras(events: Events) -> Iterator[str]:
    analysis = events.analysis
    for process, names in analysis.processes.items():
        eras = {analysis.samples[name].era for name in names}
        if None not in eras and (lacking := [era for era in analysis.eras if era not in eras]):
            yield (
                f"The process {process!r} has no sample in the era(s) {listing(lacking)}, so it is zero "
                "there; add one, or give the samples of all eras one 'process'."
            )


def _friends(events: Events) -> Iterator[str]:
    files = [file for sample in events.catalogue.samples.values() for file in sample.files]
    for key in dict.fromkeys(key for file in files for key in file.unchecked_friends):
        yield (
            f"The friend {key} shares no event id with its main tree, so only its length is checked, not "
            "its order; give it the branches of event_id."
        )
