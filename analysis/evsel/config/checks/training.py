"""Checks of the classifiers and the calibrations."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.config.checks.names import simulated_names, unknown
from evsel.config.classifiers import BEST, FoldsBy, HeldFold
from evsel.errors import Problem


def check_training(analysis: Analysis) -> Iterator[Problem]:
    """Find what the classifiers need and lack."""
    regressed = [feature for each in analysis.calibrations.values() for feature in each.features]
    choices = [*analysis.classifiers, BEST] if analysis.classifiers else []
    echoes = ("classifiers",)
    yield from unknown(("use",), "classifier", filter(None, [analysis.use]), choices, echoes)
    checked = analysis.checks.classifiers
    yield from unknown(("checks", "classifiers"), "classifier", checked, analysis.classifiers, echoes)
    yield from unknown(
        ("categorical",), "feature", analysis.categorical, [*analysis.all_features, *regressed]
    )
    if analysis.holdout and isinstance(analysis.holdout, HeldFold) != isinstance(analysis.folds, FoldsBy):
        message = "is a share such as 0.2 with a number of folds, and {fold: VALUE} with 'folds: {by: ...}'"
        yield Problem(("holdout",), message)
    for index, feature in enumerate(analysis.features):
        if feature in analysis.features[:index]:
            yield Problem(("features", index), f"{feature!r} is listed twice; remove one")
    if not analysis.classifiers:
        return
    if not all(map(analysis.features_of, analysis.classifiers)):
        yield Problem(("classifiers",), "a classifier needs 'features'; list them", ("features",))
    if not (analysis.trained_on("signal") and analysis.trained_on("background")):
        message = "a classifier needs a signal and a background sample to train on"
        yield Problem(("classifiers",), message, ("samples",))
    elif not (analysis.named("signal") and analysis.named("background")):
        yield Problem(("classifiers",), "the cut needs a signal and a background without 'training: only'")
    for name, classifier in analysis.classifiers.items():
        if classifier.search and classifier.search.metric in ("rmse", "mae"):
            message = "belongs to calibrations; choose auc, log_loss, f1, accuracy or cut"
            yield Problem(("classifiers", name, "search", "metric"), message)


def check_calibrations(analysis: Analysis) -> Iterator[Problem]:
    """Find calibrations with nothing to train on, or with a name that cannot be a variable."""
    simulated = simulated_names(analysis, analysis.samples)
    taken = {*analysis.objects, *analysis.define, *(n for s in analysis.samples.values() for n in s.define)}
    for name, calibration in analysis.calibrations.items():
        key = ("calibrations", name)
        yield from unknown((*key, "samples"), "simulated sample or process", calibration.samples, simulated)
        if not simulated:
            yield Problem(key, "needs a simulated sample to train on; add one")
        if name in taken or name == "score" or not name.isidentifier():
            yield Problem(key, "becomes a variable, so it needs a new name of letters, digits and '_'")
