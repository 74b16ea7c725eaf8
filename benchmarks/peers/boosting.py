"""Train and score with XGBoost's own interface."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import xgboost

from benchmarks.peers.features import SEARCHED_TREES, searched_params
from benchmarks.peers.job import LEARNING_RATE, MAX_DEPTH, N_FOLDS, N_TREES, Job, Outcome
from benchmarks.peers.tables import Tables, attach_scores, features_by_fold, training_set

FEW_EVENTS = 50_000
"""Below this XGBoost's threads mostly wait for each other, and a thread for each fold is faster."""


def train_and_score(
    job: Job, tables: Tables, outcome: Outcome, *, n_trees: int = N_TREES, max_depth: int = MAX_DEPTH
) -> None:
    """Give each row the score of the model that did not train on its fold."""
    with outcome.phase("train"):
        events, label = training_set(job, tables)
    threads = 1 if len(label) < FEW_EVENTS else job.cores
    params = {"objective": "binary:logistic", "tree_method": "hist", "nthread": threads}
    params |= {"max_depth": max_depth, "learning_rate": LEARNING_RATE}

    def train(fold: int) -> xgboost.Booster:
        rows = events.fold != fold
        matrix = xgboost.QuantileDMatrix(
            events.values[rows], label[rows], weight=events.weight[rows], nthread=threads
        )
        if job.feature == "search":
            model = xgboost.train(params | searched_params(job, events, label, fold), matrix, SEARCHED_TREES)
        else:
            model = xgboost.train(params, matrix, n_trees)
        model.save_model(f"{job.output}/fold{fold}.ubj")
        return model

    with ThreadPoolExecutor(job.cores // threads) as pool:
        with outcome.phase("train"):
            models = list(pool.map(train, range(N_FOLDS)))
        with outcome.phase("score"):
            attach_scores(
                tables, pool.map(xgboost.Booster.inplace_predict, models, features_by_fold(job, tables))
            )
