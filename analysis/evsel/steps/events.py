"""Read the input files into event tables."""

from __future__ import annotations

from collections import defaultdict

from evsel.errors import EvselError, SettingsError
from evsel.events.catalogue import Catalogue, build_catalogue
from evsel.events.normalisation import refuse_uncertified
from evsel.events.reading.batches import Batch, batch_path, outcome_path
from evsel.events.reading.checking import File
from evsel.events.reading.reader import Outcome, Reader
from evsel.events.recipe import checked_on_opening
from evsel.steps.plan import TABLES, Plan, make_plan
from evsel.storage import load, save


def run(plan: Plan, *, cores: int) -> None:
    """Make the tables that no job has made, and write the catalogue of all."""
    reader = Reader(plan.settings, TABLES)
    if plan.batches.exists():
        _join_shares(reader, load(list[str], plan.batches))
    unread = {file.sample for file in reader.missing()}
    catalogue = build_catalogue(plan.analysis, reader.read(cores=cores), TABLES)
    if checked_on_opening(plan.analysis):
        _check_cached(reader, catalogue, unread)
    for name in plan.analysis.named("data") if plan.analysis.certifies_data else ():
        refuse_uncertified(plan.analysis, name, catalogue.samples[name])
    refuse_change(make_plan(plan.settings).catalogue, plan.catalogue)
    save(catalogue, plan.catalogue)


def refuse_change(found: object, planned: object) -> None:
    """Otherwise the new state would be cached under the old one's name, and return if the edit is undone."""
    if found != planned:
        raise EvselError(
            "an input file, your Python code or the installed software changed after the run began; run "
            "again. On a batch system, jobs need the same Python environment as the command"
        )


def _check_cached(reader: Reader, catalogue: Catalogue, just_read: set[str]) -> None:
    """Some mistakes show only when a file is opened, yet the edit that makes them leaves its tables valid."""
    files = {
        name: File(name, file.path)
        for name, tables in catalogue.samples.items()
        for file in tables.files
        if file.n_entries and name not in just_read
    }
    if problems := reader.checker.check(list(files.values()), cores=1):
        raise SettingsError(problems)


def _join_shares(reader: Reader, names: list[str]) -> None:
    """Finish each large file of which all shares were read."""
    found: dict[File, list[list[Outcome]]] = defaultdict(list)
    for name in names:
        batch, path = load(Batch, batch_path(TABLES, name)), outcome_path(TABLES, name)
        file, _, n_shares = batch.shares[0]
        if n_shares > 1 and path.exists() and reader.keys.get(file) == batch.keys[0]:
            found[file].append(load(list[Outcome], path))
            if len(found[file]) == n_shares:
                reader.keep([outcome for share in found.pop(file) for outcome in share])
