"""Peer (a): uproot and awkward in a process pool, XGBoost's `hist`, and mplhep."""

from __future__ import annotations

from functools import partial

from benchmarks.peers import reading, results
from benchmarks.peers.job import Job, Outcome
from benchmarks.peers.tables import REGIONS, SIGNAL_REGION, Tables, yields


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
    from benchmarks.peers import boosting, drawing, features

    def add(stage: dict) -> None:
        if job.feature in stage:
            with outcome.phase(job.feature):
                stage[job.feature](job, tables)
            outcome.yields = yields(tables)

    add(features.BEFORE_TRAINING)
    boosting.train_and_score(job, tables, outcome)
    add(features.AFTER_TRAINING)
    with outcome.phase("cut"):
        results.conclude(job, tables, outcome)
    with outcome.phase("plot"):
        histograms = results.histograms(job, tables, REGIONS.index("control"), "control")
        drawings = [partial(drawing.stacked, histogram) for histogram in histograms]
        if job.flat:  # Drawing dominates these cases, so they get the signal region's plots too, as in evsel.
            for histogram in results.histograms(job, tables, SIGNAL_REGION, "signal"):
                drawings.append(partial(drawing.stacked, histogram))
                drawings.append(partial(drawing.shapes, histogram, job.named("signal")))
        drawing.save_all(job, drawings)


if __name__ == "__main__":
    main(Job.from_command_line())
