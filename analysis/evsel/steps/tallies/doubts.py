"""Warnings from the checks of the classifier in use. Each needs an effect that is both sure and large."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.errors import listing
from evsel.records.checks import Diagnosis, Findings
from evsel.records.training import Training

P_VALUE = 1e-3
SIGMAS = 3.3
LOSS_RISE = 0.1
"""Of the held-out loss above its lowest value, relative to the loss of a guess."""
AUC_GAP = 0.05
OUTSIDE_SHARE = 0.01
SCULPTING = 0.1
MISCALIBRATION = 0.1
AUC_GAIN = 0.005
DATA_AUC = 0.52
_FITS_NO_SINGLE_EVENTS = ("logistic", "tree", "cuts", "mlp")
"""Forests and neighbours score their own training events far better, also at their best settings."""


def about_checks(analysis: Analysis, trainings: Mapping[str, Training], found: Findings) -> Iterator[str]:
    """All warnings of the checks."""
    if not found.classifiers:
        return
    name = found.classifiers[0]
    training = trainings[name]
    if diagnosis := training.diagnosis:
        yield from _overtraining(name, training.model, diagnosis)
        if analysis.cut.criterion == "threshold" and not analysis.classifiers[name].balance:
            yield from _calibration(name, diagnosis)
    yield from _holdout(name, training)
    yield from _extrapolation(name, training, found)
    yield from _mismodelling(name, training, found)
    yield from _sculpting(name, analysis, found)
    curve = found.probes.learning_curves.get(name)
    gain = curve.last_gain if curve and not curve.is_subsample else None
    if gain and gain.sign > 0 and gain.value > AUC_GAIN:
        yield (
            f"More simulation would help {name!r}: the last doubling of its training events raised the AUC "
            f"by {gain.value:.3f} ± {gain.error:.3f}."
        )


def _overtraining(name: str, model: str, diagnosis: Diagnosis) -> Iterator[str]:
    losses, cost = diagnosis.losses, "Yields stay unbiased, but the selection could be better"
    if losses and losses.test:
        least = min(losses.test)
        # A network is put back to its best epoch.
        if model != "mlp" and losses.test[-1] - least > LOSS_RISE * math.log(2):
            yield (
                f"{name!r} is overtrained: its loss on held-out events rises from {least:.3f} at "
                f"{losses.steps[losses.test.index(least)]} trees to {losses.test[-1]:.3f} at "
                f"{losses.steps[-1]}. {cost}; lower n_estimators or max_depth, or set early_stopping_rounds."
            )
    elif (
        model in _FITS_NO_SINGLE_EVENTS
        and diagnosis.train_auc - diagnosis.test_auc > AUC_GAP
        and min(overlay.p_value for overlay in diagnosis.overlays.values()) < P_VALUE
    ):
        yield (
            f"{name!r} is overtrained: its AUC is {diagnosis.train_auc:.3f} on training events and "
            f"{diagnosis.test_auc:.3f} on held-out ones. {cost}; make the model smaller."
        )


def _calibration(name: str, diagnosis: Diagnosis) -> Iterator[str]:
    curve = diagnosis.calibration
    misses = [
        (abs(share - score), score, share)
        for score, share, error in (zip(curve.x, curve.y, curve.error, strict=True) if curve else ())
        if share is not None and abs(share - score) > max(MISCALIBRATION, SIGMAS * (error or 1))
    ]
    if misses:
        _, score, share = max(misses)
        yield (
            f"The score of {name!r} is no probability: at {score:.2f}, a share of {share:.2f} is signal. "
            "To cut at a purity, choose the criterion purity."
        )


def _holdout(name: str, training: Training) -> Iterator[str]:
    held = training.holdout
    if held and held.others_auc - held.auc > SIGMAS * math.hypot(held.auc_error, held.others_auc_error):
        yield (
            f"{name!r} does worse on the holdout, with an AUC of {held.auc:.3f} ± {held.auc_error:.3f} "
            f"against {held.others_auc:.3f}: the settings may be tuned to the other folds."
        )


def _extrapolation(name: str, training: Training, found: Findings) -> Iterator[str]:
    """A control region lies outside by design, so there only data without a prediction count."""
    by_chance = 10 / (training.n_signal + training.n_background)
    places = [
        f"{entry.feature!r} ({share:.1%} of the {'data' if entry.is_excess else 'prediction'} "
        f"in {entry.region!r})"
        for entry in found.outside.get(name, [])
        for share in [(entry.data_share or 0) if entry.is_excess else entry.prediction_share]
        if (entry.is_excess or entry.region == SIGNAL_REGION) and share > OUTSIDE_SHARE + by_chance
    ]
    if places:
        yield (
            f"Events lie beyond the range that {name!r} was trained on, where its score is a guess: "
            f"{listing(places)}. Cut them away, or simulate them."
        )


def _mismodelling(name: str, training: Training, found: Findings) -> Iterator[str]:
    tested = [entry for entry in found.mismodelled if entry.feature in training.features]
    if worst := [repr(entry.feature) for entry in tested if entry.p_value * len(tested) < P_VALUE]:
        yield (
            f"{name!r} uses features that the prediction mismodels, the worst first: {listing(worst)}. "
            "Correct them, cover them by a systematic, or drop them."
        )
    for region, apart in found.probes.separations.items():
        if apart.auc > max(DATA_AUC, 0.5 + SIGMAS * apart.auc_error):
            yield (
                f"A classifier tells data from the nominal prediction in {region!r}, with an AUC of "
                f"{apart.auc:.3f} ± {apart.auc_error:.3f}, mostly by {next(iter(apart.auc_loss))!r}."
            )


def _sculpting(name: str, analysis: Analysis, found: Findings) -> Iterator[str]:
    classifier = analysis.classifiers[name]
    for entry in found.flatness:
        is_watched = (entry.classifier, entry.role) == (name, classifier.flat_in)
        if is_watched and entry.p_value < P_VALUE and entry.spread > SCULPTING:
            is_flattened = entry.spectator in classifier.decorrelate
            yield (
                f"The cut on {name!r} sculpts {entry.spectator!r}: the {entry.role}'s efficiency varies by "
                f"{entry.spread:.0%} along it. "
                + (
                    "Drop the features that follow it most closely, or simulate more."
                    if is_flattened
                    else "To flatten it, list it under the classifier's 'decorrelate'."
                )
            )
