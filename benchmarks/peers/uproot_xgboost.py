"""Peer (a): uproot and awkward in a process pool, XGBoost's `hist`, and mplhep."""

from __future__ import annotations

from functools import partial

from benchmarks.peers import reading, results
from benchmarks.peers.job import Job, Outcome
from benchmarks.peers.tables import REGIONS, Tables, yields


def main(job: Job) -> None:
    """Run the analysis, or only its selection."""
    outcome = Outcome()
    with outcome.phase("select"):
        tables = reading.read(job)
        outcome.yields = yields(tables)
    if not job.select_only:
        _finish(job, tables, outcome)
    outcome.save(job)


def _finish(job: Job, tables: Tables, outcome: Outcome) -> None:
    # Imported late, so that the selection alone does not pay for XGBoost and matplotlib.
    from benchmarks.peers import boosting, drawing

    boosting.train_and_score(job, tables, outcome)
    with outcome.phase("cut"):
        results.conclude(job, tables, outcome)
    with outcome.phase("plot"):
        histograms = results.histograms(job, tables, REGIONS.index("control"), "control")
        drawing.save_all(job, [partial(drawing.stacked, histogram) for histogram in histograms])


if __name__ == "__main__":
    main(Job.from_command_line())
