"""Peer (b): RDataFrame with implicit multithreading and `Vary`, TMVA's BDTG, and ROOT's own graphics.

Run without a job, it only compiles its C++, which the runner keeps out of the timings.
"""

from __future__ import annotations

import multiprocessing
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import ROOT

from benchmarks.peers import results
from benchmarks.peers.job import LEARNING_RATE, MAX_DEPTH, N_FOLDS, N_TREES, Job, Outcome
from benchmarks.peers.tables import (
    NOMINAL,
    REGIONS,
    Table,
    Tables,
    attach_scores,
    features_by_fold,
    normalise,
    training_set,
    yields,
)

# Bagging, the leaf size and the number of cuts are those of the BDTG in TMVA's tutorial.
BDTG = (
    f"!H:!V:BoostType=Grad:NTrees={N_TREES}:MaxDepth={MAX_DEPTH}:Shrinkage={LEARNING_RATE}"
    ":UseBaggedBoost:BaggedSampleFraction=0.5:MinNodeSize=2.5%:nCuts=20"
)

SOURCE = Path(__file__).with_name("rdataframe.cxx")
HEADER = SOURCE.with_suffix(".h")
LIBRARY = Path("rdataframe.so").absolute()


def compile_library() -> None:
    """Compile the C++ half into the working directory, if it has changed."""
    if LIBRARY.exists() and all(LIBRARY.stat().st_mtime > path.stat().st_mtime for path in (SOURCE, HEADER)):
        return
    flags = shlex.split(subprocess.check_output(["root-config", "--cflags", "--libs"], text=True))
    command = ["c++", "-O3", "-march=native", "-shared", "-fPIC", SOURCE, *flags, "-lTMVA", "-o", LIBRARY]
    subprocess.run(command, check=True)


def load_library() -> None:
    """Make the C++ half callable as `ROOT.peer`."""
    ROOT.gROOT.SetBatch()
    ROOT.TH1.AddDirectory(False)
    ROOT.gErrorIgnoreLevel = ROOT.kWarning
    ROOT.gSystem.Load(str(LIBRARY))
    ROOT.gInterpreter.Declare(HEADER.read_text())


def main(job: Job) -> None:
    """Run the analysis, or only its selection."""
    outcome = Outcome()
    with outcome.phase("select"):
        tables = _select(job)
        outcome.yields = yields(tables)
    if not job.select_only:
        with outcome.phase("train and score"):
            _train_and_score(job, tables)
        with outcome.phase("cut"):
            results.conclude(job, tables, outcome)
        with outcome.phase("plot"):
            for histogram in results.histograms(job, tables, REGIONS.index("control"), "control"):
                _draw(histogram, job.output)
    outcome.save(job)


def _select(job: Job) -> Tables:
    ROOT.EnableImplicitMT(job.cores)
    selection, simulated = ROOT.peer.Selection(), job.named("signal", "background")
    variations = [ROOT.peer.Variation(v.name, v.branch, v.size, bool(v.origin)) for v in job.variations]
    for name, sample in job.samples.items():
        selection.Book(name, sample.files, name in simulated, variations)
    selection.Run()

    def table(sample: str, key: str) -> Table:
        rows = np.empty((selection.Size(sample, key), len(job.variables) + 3), np.float32)
        selection.Copy(sample, key, rows)
        return Table(rows[:, :-3], rows[:, -3], rows[:, -2].astype(np.int8), rows[:, -1].astype(np.int8))

    pieces = [(NOMINAL, name, table(name, "nominal")) for name in job.samples]
    pieces += [(v.name, name, table(name, f"{v.name}:0")) for v in job.variations for name in simulated]
    return normalise(job, pieces, {name: selection.SumOfWeights(name) for name in simulated})


def _train_and_score(job: Job, tables: Tables) -> None:
    events, label = training_set(job, tables)
    tasks = [
        (job, fold, events[events.fold != fold], label[events.fold != fold], features)
        for fold, features in zip(range(N_FOLDS), features_by_fold(job, tables), strict=True)
    ]
    # A process for each fold, as in TMVA's CrossValidation. ROOT's thread pool would not survive a fork.
    with multiprocessing.get_context("spawn").Pool(job.cores, load_library) as pool:
        attach_scores(tables, pool.starmap(_one_fold, tasks, chunksize=1))


def _one_fold(job: Job, fold: int, events: Table, label: np.ndarray, features: np.ndarray) -> np.ndarray:
    os.chdir(job.output)
    factory = ROOT.TMVA.Factory("tmva", "Silent:!DrawProgressBar:AnalysisType=Classification")
    loader = ROOT.TMVA.DataLoader(f"fold{fold}")
    for name in job.variables:
        loader.AddVariable(name, "F")
    ROOT.peer.AddEvents(
        loader, *events.values.shape, np.ascontiguousarray(events.values), label, events.weight
    )
    loader.PrepareTrainingAndTestTree("", "NormMode=None:!V:!CalcCorrelations")
    factory.BookMethod(loader, ROOT.TMVA.Types.kBDT, "BDTG", BDTG)
    factory.TrainAllMethods()
    scores = np.empty(len(features), np.float32)
    model = f"fold{fold}/weights/tmva_BDTG.weights.xml"
    ROOT.peer.Score(model, job.variables, len(features), np.ascontiguousarray(features), scores)
    return scores


def _draw(histogram: results.Histogram, folder: str) -> None:
    def as_th1(name: str, counts: np.ndarray, errors: np.ndarray) -> ROOT.TH1D:
        th1 = ROOT.TH1D(name, f"{name};{histogram.name}", len(counts), histogram.edges)
        th1.SetContent(np.pad(counts, 1))
        th1.SetError(np.pad(errors, 1))
        return th1

    canvas, stack = ROOT.TCanvas("canvas", "", 1000, 1000), ROOT.THStack("stack", f";{histogram.name};Events")
    # The ratio's band is the error of the whole stack, so one layer carries all of it.
    layers = [
        as_th1(name, counts, histogram.error * (index == 0))
        for index, (name, counts) in enumerate(histogram.stack.items())
    ]
    for index, layer in enumerate(layers):
        layer.SetFillColor(ROOT.kP6Blue + index)
        stack.Add(layer, "hist")
    data = as_th1("Data", histogram.data, np.sqrt(histogram.data))
    ratio = ROOT.TRatioPlot(stack, data, "divsym")
    ratio.Draw()
    ratio.GetUpperPad().BuildLegend(0.7, 0.7, 0.9, 0.9)
    for suffix in ("png", "pdf"):
        canvas.SaveAs(f"{folder}/{histogram.name}.{suffix}")
    canvas.Close()


if __name__ == "__main__":
    if sys.argv[1:]:
        load_library()
        main(Job.from_command_line())
    else:
        compile_library()
