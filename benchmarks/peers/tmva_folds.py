"""TMVA's BDTG on one fold: ``python tmva_folds.py FOLD.npz``, with an interpreter that has ROOT.

It reads `train`, `is_signal`, `weight` and `test`, and writes `scores.npz` with the scores and the CPU time.
"""

import sys
import time

import numpy as np
import ROOT

# The BDTG of the tutorial TMVAClassification.C.
BDTG = (
    "!H:!V:NTrees=1000:MinNodeSize=2.5%:BoostType=Grad:Shrinkage=0.10:UseBaggedBoost"
    ":BaggedSampleFraction=0.5:nCuts=20:MaxDepth=2"
)


def main(path: str) -> None:
    """Train in the working directory, and score."""
    with np.load(path) as file:
        train, is_signal, weight, test = (file[key] for key in ("train", "is_signal", "weight", "test"))
    vector, names = ROOT.std.vector["double"], [f"x{number}" for number in range(train.shape[1])]
    factory = ROOT.TMVA.Factory("tmva", "Silent:!DrawProgressBar:AnalysisType=Classification")
    loader = ROOT.TMVA.DataLoader("fold")
    for name in names:
        loader.AddVariable(name, "F")
    for row, signal, w in zip(train.tolist(), is_signal, weight.tolist(), strict=True):
        (loader.AddSignalTrainingEvent if signal else loader.AddBackgroundTrainingEvent)(vector(row), w)
    loader.AddSignalTestEvent(vector(train[0].tolist()), 1.0)
    loader.AddBackgroundTestEvent(vector(train[0].tolist()), 1.0)
    loader.PrepareTrainingAndTestTree("", "NormMode=None:!V:!CalcCorrelations")
    factory.BookMethod(loader, ROOT.TMVA.Types.kBDT, "BDTG", BDTG)
    start = time.process_time()
    factory.TrainAllMethods()
    seconds = time.process_time() - start
    reader = ROOT.TMVA.Reader(ROOT.std.vector["string"](names), "Silent")
    reader.BookMVA("BDTG", "fold/weights/tmva_BDTG.weights.xml")
    scores = [reader.EvaluateMVA(vector(row), "BDTG") for row in test.tolist()]
    np.savez("scores.npz", scores=scores, seconds=seconds)


if __name__ == "__main__":
    main(sys.argv[1])
