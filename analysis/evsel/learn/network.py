"""A neural network: scikit-learn's, stopped early by the weighted log loss instead of the accuracy."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats, Integers
from evsel.learn.contract import Learner, checked_weights, held_back

STEPS_PER_EPOCH = 50
"""By default, few events get smaller batches, so that an epoch is more than a few steps."""
BATCH_SIZES = (8, 512)
LEARNING_RATES = {"adam": 0.003, "sgd": 0.03, "lbfgs": 1.0}


class Network(Learner):
    """A multi-layer perceptron. Parameters are those of `evsel.config.models.NetworkParams`.

    Attributes
    ----------
    network_ : MLPClassifier
        The network of the best epoch. Its classes are the places in `classes_`.
    train_loss_ : list of float
        The weighted log loss of the training events after each epoch, without the penalty. Like
        `validation_loss_`, it is empty for the solver `lbfgs`, which has no epochs.
    validation_loss_ : list of float
        That of the events that are held back; empty without early stopping.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (64, 32),
        *,
        activation: str = "relu",
        solver: str = "adam",
        alpha: float = 1e-4,
        learning_rate_init: float | None = None,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        batch_size: int | None = None,
        max_iter: int = 200,
        early_stopping: bool = True,
        validation_fraction: float = 0.15,
        n_iter_no_change: int = 10,
        tol: float = 1e-4,
        random_state: int = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Train until the loss that is watched stops falling."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        label, weight = self._learn_classes(y), checked_weights(sample_weight, len(y))
        X, label, weight = X[weight > 0], label[weight > 0], weight[weight > 0]
        self.train_loss_: list[float] = []
        self.validation_loss_: list[float] = []
        self.notes_: list[str] = []
        rate = self.learning_rate_init or LEARNING_RATES[self.solver]
        own: dict[str, Any] = {"early_stopping": False, "shuffle": False, "learning_rate_init": rate}
        network = MLPClassifier(**self.get_params() | own | {"batch_size": "auto"})
        if self.solver == "lbfgs":
            network.fit(X, label, sample_weight=weight)
        else:
            self._descend(network, X, label, weight)
        self.n_iter_ = len(self.train_loss_) or network.n_iter_
        for name in ("_optimizer", "_random_state"):
            vars(network).pop(name, None)
        self.network_ = network
        return self

    def _descend(self, network: MLPClassifier, X: Floats, label: Integers, weight: Floats) -> None:
        random = np.random.default_rng(self.random_state)
        is_held = held_back(label, self.validation_fraction * self.early_stopping, random)
        fitted, held = np.flatnonzero(~is_held), np.flatnonzero(is_held)
        size = self.batch_size or int(np.clip(len(fitted) // STEPS_PER_EPOCH, *BATCH_SIZES))
        # The last batch of an epoch is left out if it is short, as its few events would take a full step.
        network.batch_size = size = min(size, len(fitted))
        classes, watched = (
            np.arange(len(self.classes_)),
            self.validation_loss_ if len(held) else self.train_loss_,
        )
        least, best, kept = math.inf, 0, None
        for epoch in range(self.max_iter):
            rows = random.permutation(fitted)[: len(fitted) // size * size]
            network.partial_fit(X[rows], label[rows], classes=classes, sample_weight=weight[rows])
            chance = np.take_along_axis(network.predict_proba(X), label[:, None], axis=1)[:, 0]
            loss = -np.log(np.maximum(chance, 1e-15))
            self.train_loss_.append(float(np.average(loss[fitted], weights=weight[fitted])))
            if len(held):
                self.validation_loss_.append(float(np.average(loss[held], weights=weight[held])))
            if watched[-1] < least - self.tol:
                least, best, kept = watched[-1], epoch, copy.deepcopy((network.coefs_, network.intercepts_))
            elif epoch - best >= self.n_iter_no_change:
                break
        else:
            self.notes_.append(f"The training was ended by max_iter, after {self.max_iter} epochs.")
        if kept:
            network.coefs_, network.intercepts_ = kept

    def predict_proba(self, X: Array) -> Floats:
        """The probability of each of `classes_`."""
        check_is_fitted(self)
        return np.asarray(self.network_.predict_proba(validate_data(self, X, dtype=np.float64, reset=False)))
