"""Read one batch of input files, as a job on a batch system."""

from __future__ import annotations

from evsel.errors import SettingsError
from evsel.events.reading.batches import Batch, batch_path, make_batches, outcome_path
from evsel.events.reading.reader import Reader
from evsel.events.watched import file_state
from evsel.steps.events import refuse_change
from evsel.steps.plan import TABLES, Plan
from evsel.storage import load, save


def plan_batches(plan: Plan, most_bytes: float) -> list[str]:
    """Save the batches that the missing files make, and give their names.

    One file of each sample is checked first, so that a wrong branch name costs no job.
    """
    reader = Reader(plan.settings, TABLES)
    sizes = {file: file_state(file.path)[1] for file in reader.missing()}
    if problems := reader.checker.check(list({file.sample: file for file in sizes}.values()), cores=1):
        raise SettingsError(problems)
    batches = {batch.name: batch for batch in make_batches(sizes, reader.keys, most_bytes)}
    for name, batch in batches.items():
        if not batch_path(TABLES, name).exists():
            save(batch, batch_path(TABLES, name))
    return list(batches)


def run(plan: Plan, name: str, *, cores: int) -> None:
    """Write the batch's tables. Whole files get their sidecars; a share's outcome waits for the others."""
    batch = load(Batch, batch_path(TABLES, name))
    files = [share.file for share in batch.shares]
    reader = Reader(plan.settings, TABLES, only=set(files))
    refuse_change([reader.keys[file] for file in files], batch.keys)
    outcomes = reader.run(batch.tasks(cores), cores=cores)
    if batch.shares[0].n_shares == 1:
        reader.keep(outcomes)
        outcomes = []
    reader.refuse_faults(outcomes)
    save(outcomes, outcome_path(TABLES, name))
