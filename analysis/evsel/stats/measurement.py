"""From templates to the expected and the observed signal strength."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtrc
from threadpoolctl import threadpool_limits

from evsel.records.measurement import FittedChannel, Inference, Measurement, Parameter
from evsel.stats.intervals import poisson_interval
from evsel.stats.likelihood import Fit, FitFailure, Likelihood
from evsel.stats.profile import Profile
from evsel.stats.templates import Templates
from evsel.stats.workspace import Keys, model_channels, workspace

_POOR_FIT = 0.01


def infer(templates: Templates, notes: list[str], cross_section_pb: float | None) -> Inference:
    """Fit the Asimov data and, if the templates have them, the real ones.

    The templates must be `merged`, which gives the `notes`, and their signal must be positive.
    """
    # The last digits of a threaded matrix product depend on the number of threads.
    with threadpool_limits(1, "blas"):
        experiment = predicted = Experiment(templates, cross_section_pb)
        if templates.unit != templates.dispersion:
            predicted = Experiment(replace(templates, data_dispersion=None), cross_section_pb)
        return _infer(experiment, predicted, list(notes))


def _infer(experiment: Experiment, predicted: Experiment, notes: list[str]) -> Inference:
    """What is expected comes from `predicted`, in which nothing depends on the data."""
    templates, warnings = experiment.templates, []
    if experiment.rows_per_count > 1:
        notes.append(
            "Events have several candidates, so the likelihood and its exports divide all counts by "
            f"{experiment.rows_per_count:.4g}, which gives them the variance of Poisson counts."
        )
    expected = observed = shown = None
    try:
        profile = predicted.expected()
        expected, shown = predicted.with_expected_limits(profile), profile
    except FitFailure as failure:
        warnings.append(f"The fit to the expected data did not converge, so nothing is expected: {failure}.")
    if templates.has_data:
        try:
            profile = experiment.observed()
            observed, shown = experiment.with_observed_limit(profile), profile
            warnings += _cautions(observed)
        except FitFailure as failure:
            warnings.append(f"The fit to the data did not converge, so there is no measurement: {failure}.")
    found = [each for each in (expected, observed) if each]
    if any(each.interval is None for each in found):
        notes.append(
            "The signal is too uncertain for the profile to close a 68 % interval, so the total error comes "
            "from the curvature at the minimum. More simulated signal would help."
        )
    if any(each.limit is None or each.significance is None for each in found):
        notes.append("A limit or significance is left out where no background is left, or no fit reaches it.")
    if min(templates.background(channel)[0].min() for channel in templates.channels) < 1:
        notes.append("A bin expects under one background event; asymptotic formulas are rough there.")
    sizes = [number or 0 for m in found for number in (m.limit, m.statistical, *(m.limit_band or ()))]
    return Inference(
        workspace=workspace(
            templates, experiment.keys, experiment.channels, math.ceil(max([10, *(2 * s for s in sizes)]))
        ),
        channels=experiment.fitted_channels(shown.best if shown and observed else None),
        expected=expected,
        observed=observed,
        parameters=experiment.parameters(shown.best) if shown else [],
        notes=notes,
        warnings=warnings,
    )


def _cautions(observed: Measurement) -> Iterator[str]:
    if observed.goodness_of_fit is not None and observed.goodness_of_fit < _POOR_FIT:
        yield (
            f"The fit describes the data badly (p = {observed.goodness_of_fit:.2g}), so its errors are "
            "too small; look for a missing background or systematic."
        )


class Experiment:
    """The likelihood of some templates, and the numbers that its fits give."""

    def __init__(self, templates: Templates, cross_section_pb: float | None = None) -> None:
        self.rows_per_count, templates = templates.unit, templates.as_poisson()
        self.templates, self.cross_section_pb, self.keys = templates, cross_section_pb, Keys(templates)
        self.channels = model_channels(templates, self.keys)
        self.likelihood = Likelihood(self.channels)
        self._unit = 1 / templates.total(signal=True)
        self._has_background = templates.total(signal=False) > 0
        self._unconstrained = self.likelihood.floating.copy()
        self._unconstrained[self.likelihood.constrained] = False

    def expected(self) -> Profile:
        """Fit data that equal the prediction."""
        likelihood, nominal = self.likelihood, self.likelihood.nominal
        return Profile(likelihood, likelihood.asimov(nominal), nominal, likelihood.floating, self._unit)

    def observed(self) -> Profile:
        """Fit the data."""
        likelihood, templates = self.likelihood, self.templates
        counts, start = np.zeros(likelihood.config.nmaindata), likelihood.nominal.copy()
        for key, channel in zip(self.keys.channels, templates.channels, strict=True):
            counts[likelihood.config.channel_slices[key]] = channel.data
        if len(counts) == 1:
            start[likelihood.strength] = (counts[0] - templates.total(signal=False)) * self._unit
        return Profile(likelihood, likelihood.dataset(counts), start, likelihood.floating, self._unit)

    def measurement(self, profile: Profile) -> Measurement:
        """The signal strength and its errors, each half the width of a 68 % interval.

        The statistical one keeps the constrained parameters at their best values, and is at least one event.
        """
        frozen = Profile(self.likelihood, profile.data, profile.best.values, self._unconstrained, self._unit)
        narrow, interval = _interval(frozen), _interval(profile)
        statistical = (narrow[1] - narrow[0]) / 2 if narrow else frozen.error
        total = (interval[1] - interval[0]) / 2 if interval else profile.error
        numbers = profile.strength, max(statistical, self._unit), math.sqrt(max(total**2 - statistical**2, 0))
        value_pb, statistical_pb, systematic_pb = map(self._in_pb, numbers)
        return Measurement(*numbers, value_pb, statistical_pb, systematic_pb, interval)

    def with_expected_limits(self, profile: Profile) -> Measurement:
        """All that Asimov data give."""
        found = self.measurement(profile)
        if not self._has_background:
            return found
        null = profile.without_signal(self.likelihood.nominal)
        limits = {band: _if_converged(partial(null.expected_limit, band)) for band in (-2, -1, 0, 1, 2)}
        limit = limits.pop(0)
        return replace(self._with_tests(found, profile, limit), limit_band=list(limits.values()))

    def with_observed_limit(self, profile: Profile) -> Measurement:
        """All that real data give."""
        found = self.measurement(profile)
        if (freedom := len(profile.data.counts) - int(self._unconstrained.sum())) > 0:
            misfit = profile.best.cost - self.likelihood.saturated_cost(profile.data)
            found = replace(found, goodness_of_fit=float(chdtrc(freedom, max(misfit, 0))))
        if not self._has_background:
            return found
        found = self._with_tests(found, profile, _if_converged(profile.limit))
        profile.verify()
        return found

    def parameters(self, fit: Fit) -> list[Parameter]:
        """Pulls and impacts, from the covariance. The impacts add in quadrature to the systematic error."""
        likelihood, errors = self.likelihood, np.sqrt(np.diag(fit.covariance))
        impacts = np.zeros(len(errors))
        impacts[likelihood.constrained] = (
            fit.covariance[likelihood.strength, likelihood.constrained] / likelihood.widths
        )
        known, found = likelihood.config.parameters, []
        for name, key in zip(self.templates.nuisances, self.keys.nuisances, strict=True):
            for index in likelihood.indices(key) if key in known else ():
                numbers = (float(each[index]) for each in (fit.values, errors, impacts))
                found.append(Parameter(name.strip(), "systematic", *numbers))
        for name, keys in (
            ("background", self.keys.background_statistics),
            ("signal", self.keys.signal_statistics),
        ):
            indices = [index for key in keys if key in known for index in likelihood.indices(key)]
            impact = float(np.linalg.norm(impacts[indices]))
            found.append(Parameter(f"statistics of the {name}", "statistics", None, None, impact))
        for name, key in self.keys.free.items():
            for index in likelihood.indices(key) if key in known else ():
                found.append(
                    Parameter(name, "normalisation", float(fit.values[index]), float(errors[index]), None)
                )
        return sorted(found, key=lambda parameter: -round(abs(parameter.impact or 0), 9))

    def fitted_channels(self, fit: Fit | None) -> list[FittedChannel]:
        """The prediction after a fit, or before any."""
        likelihood, config, templates = self.likelihood, self.likelihood.config, self.templates
        values = fit.values if fit else likelihood.nominal
        rates, jacobian = (
            dict(zip(config.samples, likelihood.by_sample(values), strict=True)),
            likelihood.slopes(values)[1],
        )
        if fit:
            variance = np.maximum((fit.covariance @ jacobian * jacobian).sum(axis=0), 0)
        else:
            widths = likelihood.widths * likelihood.floating[likelihood.constrained]
            variance = widths**2 @ np.square(jacobian[likelihood.constrained])
        channels, unit = [], self.rows_per_count
        for key, channel in zip(self.keys.channels, templates.channels, strict=True):
            bins = config.channel_slices[key]
            processes = {
                name: (unit * rates[sample][bins]).tolist()
                for name, sample in zip(templates.processes, self.keys.processes, strict=True)
                if sample in rates
            }
            data, low, high = (
                (unit * each).tolist() if templates.has_data else None
                for each in (channel.data, *poisson_interval(channel.data))
            )
            error = (unit * np.sqrt(variance[bins])).tolist()
            channels.append(
                FittedChannel(channel.name, key, channel.edges.tolist(), processes, error, data, low, high)
            )
        return channels

    def _with_tests(self, found: Measurement, profile: Profile, limit: float | None) -> Measurement:
        significance = _if_converged(profile.significance)
        return replace(found, significance=significance, limit=limit, limit_pb=self._in_pb(limit))

    def _in_pb(self, strength: float | None) -> float | None:
        return strength * self.cross_section_pb if self.cross_section_pb and strength is not None else None


def _interval(profile: Profile) -> tuple[float, float] | None:
    low, high = profile.reach(-1), profile.reach(1)
    return None if low is None or high is None else (low, high)


def _if_converged(number: Callable[[], float | None]) -> float | None:
    try:
        return number()
    except FitFailure:
        return None
