"""Score the data with exported models, and write a friend tree for each file."""

from __future__ import annotations

import json
import multiprocessing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import uproot
import xgboost

from benchmarks.peers import columnar
from benchmarks.peers.job import Job, Outcome
from benchmarks.peers.reading import CHUNK_ENTRIES
from benchmarks.peers.tables import SIGNAL_REGION


def main(job: Job) -> None:
    """One process for each core, and one file at a time in each."""
    with multiprocessing.get_context("fork").Pool(job.cores) as pool:
        pool.map(partial(_apply, job), job.samples["data"].files, chunksize=1)
    Outcome().save(job)


def _apply(job: Job, path: str) -> None:
    about = json.loads(Path(job.models, "selection.json").read_text())
    models = [xgboost.Booster({"nthread": 1}, model_file=Path(job.models, name)) for name in about["models"]]
    types = {"score": np.float32, "fold": np.int16, "preselected": bool, "selected": bool}
    with (
        uproot.open(path, handler=uproot.MemmapSource, array_cache=None) as file,
        uproot.recreate(Path(job.output, f"{Path(path).stem}_evsel.root")) as output,
    ):
        tree = output.mktree("evsel", types)
        for events in file["Events"].iterate(columnar.branches(job, "data"), step_size=CHUNK_ENTRIES):
            ((_, _, table),) = columnar.select(
                replace(job, variables=[*job.variables, "rows"]), "data", events
            )
            rows, score = table.values[:, -1].astype(int), np.empty(len(table.fold), np.float32)
            for fold, model in enumerate(models):
                score[table.fold == fold] = model.inplace_predict(table.values[table.fold == fold, :-1])
            passes = score + about["margin"] >= np.array(about["thresholds"])[table.fold]
            found = score, table.fold, True, passes & (table.region == SIGNAL_REGION)
            columns = {name: np.zeros(len(events), kind) for name, kind in types.items()}
            for column, values in zip(columns.values(), found, strict=True):
                column[rows] = values
            tree.extend(columns)


if __name__ == "__main__":
    main(Job.from_command_line())
