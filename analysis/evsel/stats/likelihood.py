"""pyhf's likelihood, minimised by Minuit. Importing this takes about a second."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyhf
from iminuit import Minuit
from scipy.linalg import solve_triangular

from evsel.arrays import Floats, Integers, Mask
from evsel.stats.workspace import STRENGTH

_STEP = 1e-7
_WALL = 3e-3
"""A prediction or a factor that is this far below zero costs 1 in -2 ln L."""
_TOLERANCE, _LOOSEST_TOLERANCE = 1e-6, 2e-4
"""The estimated distance to the minimum that is aimed at, and Minuit's default, which is accepted."""
_ATTEMPTS = 8


class FitFailure(Exception):
    """The likelihood has no minimum that can be trusted. The message says why."""


@dataclass(frozen=True)
class Dataset:
    """The count in each bin, and the central value of each constrained parameter."""

    counts: Floats
    centres: Floats


@dataclass(frozen=True)
class Fit:
    """A minimum."""

    values: Floats
    cost: float
    covariance: Floats
    """The inverse of the Fisher information; zero for parameters that were fixed."""


class Likelihood:
    """The model of a workspace's channels. Bins and parameters are in pyhf's order."""

    def __init__(self, channels: list[dict[str, Any]]) -> None:
        self.model = pyhf.Model({"channels": channels}, poi_name=STRENGTH, validate=False)
        config = self.config = self.model.config
        self.strength: int = config.poi_index
        self.nominal = np.array(config.suggested_init(), float)
        self.floating: Mask = ~np.array(config.suggested_fixed(), bool)
        self.constrained = np.concatenate([self.indices(name) for name in config.auxdata_order])
        self.widths = np.concatenate([config.param_set(name).width() for name in config.auxdata_order])
        self._is_factor = self.nominal == 1
        self._is_factor[self.strength] = False
        self._appliers = {
            kind: applier
            for kind, applier in self.model.main_model.modifiers_appliers.items()
            if any(kind == used for _, used in config.modifiers)
        }
        self._owners = {kind: self._owners_of(kind, channels) for kind in self._appliers}

    def indices(self, name: str) -> Integers:
        """Where the parameters of a modifier are."""
        return np.asarray(np.arange(self.config.npars)[self.config.par_slice(name)])

    def by_sample(self, values: Floats) -> Floats:
        """The prediction for each sample and bin."""
        return np.asarray(self.model.main_model.expected_data(values, return_by_sample=True))

    def dataset(self, counts: Floats) -> Dataset:
        """Observed counts."""
        return Dataset(counts, self.nominal[self.constrained])

    def asimov(self, values: Floats) -> Dataset:
        """The data that these parameters fit exactly."""
        return Dataset(np.maximum(self.by_sample(values).sum(axis=0), 0), values[self.constrained])

    def cost(self, values: Floats, data: Dataset) -> float:
        """-2 ln L. Where a prediction or a factor falls below zero, a steep parabola continues it."""
        rates = self.model.main_model.expected_data(values)
        safe = _positive(rates, data)
        below, negative = rates - safe, np.minimum(values[self._is_factor], 0)
        log_likelihood = pyhf.probability.Poisson(safe).log_prob(data.counts).sum()
        log_likelihood += self.model.constraint_model.logpdf(data.centres, values)
        walls = 2 * (1 - data.counts / safe) @ below + (below @ below + negative @ negative) / _WALL**2
        return float(walls - 2 * log_likelihood)

    def saturated_cost(self, data: Dataset) -> float:
        """The cost of a model that fits every bin and every constraint."""
        counts = pyhf.probability.Poisson(data.counts).log_prob(data.counts).sum()
        return float(-2 * (counts + self.model.constraint_model.logpdf(data.centres, self.nominal)))

    def slopes(self, values: Floats) -> tuple[Floats, Floats]:
        """The prediction in each bin, and its derivative by each parameter.

        In any one bin a modifier depends on one parameter, so a single step of all parameters at once
        differentiates every modifier. A step for each would be slower by their number.
        """
        shifted, factors, changes = self.model.nominal_rates[0, :, 0], [], {}
        for kind, applier in self._appliers.items():
            here, there = (applier.apply(point)[:, :, 0] for point in (values, values + _STEP))
            changes[kind] = (there - here) / _STEP
            if kind == "histosys":
                shifted = shifted + here.sum(axis=0)
            else:
                factors.append(here)
        # The product of all other factors; a division would fail at a signal strength of zero.
        stack = np.concatenate([[shifted], *factors, [np.ones_like(shifted)]])
        before, after = np.cumprod(stack, axis=0), np.cumprod(stack[::-1], axis=0)[::-1]
        others = iter(np.split(before[:-2] * after[2:], np.cumsum([len(each) for each in factors])))
        n_bins = shifted.shape[-1]
        jacobian = np.zeros(len(values) * n_bins)
        for kind, change in changes.items():
            effect = (change * (after[1] if kind == "histosys" else next(others))).sum(axis=1)
            jacobian += np.bincount(self._owners[kind], effect.ravel(), len(jacobian))
        return before[-1].sum(axis=0), jacobian.reshape(-1, n_bins)

    def gradient(self, values: Floats, data: Dataset, slopes: tuple[Floats, Floats] | None = None) -> Floats:
        """The derivatives of the cost."""
        rates, jacobian = slopes or self.slopes(values)
        safe = _positive(rates, data)
        half = jacobian @ (1 - data.counts / safe + (rates - safe) / _WALL**2)
        half[self.constrained] += (values[self.constrained] - data.centres) / self.widths**2
        return np.asarray(2 * (half + self._is_factor * np.minimum(values, 0) / _WALL**2))

    def fit(self, data: Dataset, start: Floats, floating: Mask) -> Fit:
        """Minimise the cost over some parameters.

        Minuit works in coordinates in which the Fisher information is the unit matrix. It then needs a
        few steps, however many parameters there are. Convergence is judged anew where it stops.
        """
        values = start.copy()
        with np.errstate(all="ignore"):
            for attempt in range(_ATTEMPTS + 1):
                slopes = self.slopes(values)
                axes = self._axes(values, slopes, floating)
                distance = np.square(self.gradient(values, data, slopes) @ axes).sum() / 4
                if distance <= (_TOLERANCE if attempt < _ATTEMPTS else _LOOSEST_TOLERANCE):
                    return Fit(values, self.cost(values, data), axes @ axes.T)
                values = self._migrad(data, values, axes)
        raise FitFailure("Minuit found no minimum")

    def _migrad(self, data: Dataset, origin: Floats, axes: Floats) -> Floats:
        def cost(place: Floats) -> float:
            return self.cost(origin + axes @ place, data)

        def gradient(place: Floats) -> Floats:
            return self.gradient(origin + axes @ place, data) @ axes

        size = axes.shape[1]
        functions: dict[str, Any] = {"grad": gradient, "g2": lambda _: np.full(size, 2.0)}
        minuit = Minuit(cost, np.zeros(size), **functions)
        minuit.errordef, minuit.errors, minuit.strategy = Minuit.LEAST_SQUARES, np.ones(size), 0
        minuit.tol, minuit.print_level = _TOLERANCE / 4 / 0.002, -1
        minuit.migrad(ncall=300, iterate=1)
        return np.asarray(origin + axes @ np.array(minuit.values))

    def _axes(self, values: Floats, slopes: tuple[Floats, Floats], floating: Mask) -> Floats:
        """Directions of one standard deviation each, uncorrelated."""
        rates, jacobian = slopes
        diagonal = self._is_factor * (values < 0) / _WALL**2
        diagonal[self.constrained] += self.widths**-2.0
        rows = jacobian[floating] / np.sqrt(np.maximum(rates, _WALL**2))
        information = rows @ rows.T + np.diag(diagonal[floating])
        if not np.isfinite(information).all():
            raise FitFailure("the likelihood is not finite")
        try:
            lower = np.linalg.cholesky(information)
            if (np.diag(lower) ** 2 < 1e-11 * np.diag(information)).any():
                raise np.linalg.LinAlgError
        except np.linalg.LinAlgError:
            raise FitFailure("the bins cannot tell the signal and the free backgrounds apart") from None
        axes = np.zeros((len(values), len(lower)))
        axes[floating] = solve_triangular(lower, np.eye(len(lower)), lower=True, check_finite=False).T
        return axes

    def _owners_of(self, kind: str, channels: list[dict[str, Any]]) -> Integers:
        """For each modifier of a kind and each bin, its place in the flattened Jacobian."""
        n_bins = self.config.nmaindata
        owners = {
            name: np.full(n_bins, self.indices(name)[0])
            for name, used in self.config.modifiers
            if used == kind
        }
        for channel in channels if kind == "staterror" else ():
            for name in owners.keys() & {m["name"] for each in channel["samples"] for m in each["modifiers"]}:
                owners[name][self.config.channel_slices[channel["name"]]] = self.indices(name)
        return np.asarray((np.array(list(owners.values())) * n_bins + np.arange(n_bins)).ravel())


def _positive(rates: Floats, data: Dataset) -> Floats:
    return np.asarray(np.maximum(rates, 1e-3 * np.minimum(data.counts, 1) + 1e-12))
