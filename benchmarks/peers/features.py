"""What the script adds for each of evsel's optional features. It does the least that gives the numbers."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.peers.job import LEARNING_RATE, MAX_DEPTH, N_FOLDS, N_TREES, Job
from benchmarks.peers.tables import (
    NOMINAL,
    REGIONS,
    SIGNAL_REGION,
    Table,
    Tables,
    join,
    positive,
    training_set,
)

PROCESS, BACKGROUNDS = "wjets", ["wjets", "top", "diboson"]
TARGET, REGRESSORS = "ht", ["jet1_pt", "jet2_pt", "n_jets", "pt_jj", "m_jj"]
REGRESSION = {"n_estimators": 200, "max_depth": 4, "learning_rate": 0.1}
GRID, SEARCHED_TREES = {"max_depth": [3, 4, 6], "learning_rate": [0.05, 0.1, 0.3]}, 100
REWEIGHTED = ["n_jets", "ht", "muon_pt"]
CORRECTION_FILE = "correction.json"
SCORE_BINS, FIT_EDGES = 3, list(range(40, 241, 40))
CHECKED_EVENTS = 50_000
CONTROL = REGIONS.index("control")


def _columns(job: Job, table: Table, names: list[str]) -> np.ndarray:
    return table.values[:, [job.variables.index(name) for name in names]]


def _in_control_region(job: Job, tables: Tables) -> list[Table]:
    return [
        join(positive(tables[NOMINAL][name].inside(CONTROL)) for name in job.named(role))
        for role in ("data", "background")
    ]


def _out_of_fold(predictors: list, x: np.ndarray, fold: np.ndarray) -> np.ndarray:
    found = np.empty(len(fold), np.float32)
    for number, predict in enumerate(predictors):
        found[fold == number] = predict(x[fold == number])
    return found


def _boosters(job: Job, model: type, params: dict, x: np.ndarray, y: np.ndarray, events: Table) -> list:
    """The `inplace_predict` of each fold's model."""

    def fit(rows: np.ndarray) -> object:
        weight = np.abs(events.weight[rows])
        fitted = model(**params, n_jobs=job.cores).fit(x[rows], y[rows], sample_weight=weight / weight.mean())
        return fitted.get_booster().inplace_predict

    return [fit(events.fold != fold) for fold in range(N_FOLDS)]


def calibration(job: Job, tables: Tables) -> None:
    """Regress out of fold, and predict every row of every variation."""
    from xgboost import XGBRegressor

    events = join(tables[NOMINAL][name] for name in job.named("signal", "background"))
    x, y = _columns(job, events, REGRESSORS), _columns(job, events, [TARGET])[:, 0]
    predictors = _boosters(job, XGBRegressor, REGRESSION, x, y, events)
    for table in (table for samples in tables.values() for table in samples.values()):
        _out_of_fold(predictors, _columns(job, table, REGRESSORS), table.fold)


def reweight(job: Job, tables: Tables) -> None:
    """A classifier's odds as weights. hep_ml's GBReweighter is many times slower."""
    from xgboost import XGBClassifier

    parts = _in_control_region(job, tables)
    for part in parts:
        part.weight /= part.weight.sum()
    events = join(parts)
    is_data = np.arange(len(events.fold)) < len(parts[0].fold)
    params = {"n_estimators": 60, "max_depth": 3, "learning_rate": 0.15, "max_bin": 64}
    predictors = _boosters(job, XGBClassifier, params, _columns(job, events, REWEIGHTED), is_data, events)
    for table in (samples[name] for samples in tables.values() for name in BACKGROUNDS):
        chance = _out_of_fold(predictors, _columns(job, table, REWEIGHTED), table.fold)
        table.weight *= chance / (1 - chance)


def correction(job: Job, tables: Tables) -> None:
    """Weight the selected events alone, so the cutflow would lack the factor."""
    import correctionlib

    factor = correctionlib.CorrectionSet.from_file(str(Path(job.output).with_name(CORRECTION_FILE)))[
        "muon_sf"
    ]
    for samples in tables.values():
        for table in (samples[name] for name in job.named("signal", "background")):
            table.weight *= factor.evaluate(*_columns(job, table, ["muon_pt", "muon_eta"]).T)


def normalise(job: Job, tables: Tables) -> None:
    """Scale one process to the data of the control region, under each variation."""
    data = sum(tables[NOMINAL][name].inside(CONTROL).weight.sum() for name in job.named("data"))
    for samples in tables.values():
        found = {n: samples[n].weight[samples[n].region == CONTROL].sum() for n in job.named("background")}
        samples[PROCESS].weight *= 1 + (data - sum(found.values())) / found[PROCESS]


def searched_params(job: Job, events: Table, label: np.ndarray, fold: int) -> dict:
    """scikit-learn's successive halving, among a fold's training folds."""
    from sklearn.experimental import enable_halving_search_cv  # noqa: F401
    from sklearn.model_selection import HalvingGridSearchCV, PredefinedSplit
    from xgboost import XGBClassifier

    rows, model = events.fold != fold, XGBClassifier(n_estimators=SEARCHED_TREES, n_jobs=job.cores)
    search = HalvingGridSearchCV(
        model, GRID, scoring="roc_auc", cv=PredefinedSplit(events.fold[rows]), refit=False, random_state=0
    )
    return search.fit(events.values[rows], label[rows], sample_weight=events.weight[rows]).best_params_


def checks(job: Job, tables: Tables) -> None:
    """A learning curve, one shuffle of each feature, TreeSHAP, and data against simulation; no errors."""
    import xgboost
    from sklearn.metrics import roc_auc_score

    random = np.random.default_rng(0)

    def few(events: Table, label: np.ndarray) -> tuple[Table, np.ndarray]:
        rows = random.permutation(len(label))[:CHECKED_EVENTS]
        return events[rows], label[rows]

    def train(events: Table, label: np.ndarray, n_trees: int, depth: int) -> list[xgboost.Booster]:
        def fit(rows: np.ndarray) -> xgboost.Booster:
            matrix = xgboost.QuantileDMatrix(events.values[rows], label[rows], weight=events.weight[rows])
            params = {"objective": "binary:logistic", "max_depth": depth, "eta": LEARNING_RATE, "nthread": 1}
            return xgboost.train(params, matrix, n_trees)

        with ThreadPoolExecutor(job.cores) as pool:
            return list(pool.map(fit, (events.fold != fold for fold in range(N_FOLDS))))

    def auc(models: list[xgboost.Booster], x: np.ndarray, events: Table, label: np.ndarray) -> float:
        score = _out_of_fold([model.inplace_predict for model in models], x, events.fold)
        return roc_auc_score(label, score, sample_weight=events.weight)

    def shuffle_each(models: list[xgboost.Booster], events: Table, label: np.ndarray) -> None:
        for column in range(job.n_features):
            x = events.values.copy()
            x[:, column] = random.permutation(x[:, column])
            auc(models, x, events, label)

    events, label = few(*training_set(job, tables))
    for share in (8, 4, 2, 1):
        models = train(events[::share], label[::share], N_TREES, MAX_DEPTH)
        auc(models, events.values[::share], events[::share], label[::share])
        auc(models, events.values, events, label)
    shuffle_each(models, events, label)
    models[0].predict(xgboost.DMatrix(events.values[:1000]), pred_contribs=True)
    parts = _in_control_region(job, tables)
    events = join(parts)
    events, label = few(events, np.arange(len(events.fold)) < len(parts[0].fold))
    shuffle_each(train(events, label, 50, 3), events, label)


def fit(job: Job, tables: Tables) -> None:
    """With pyhf: the fit, both significances and the limits, in fixed bins of the score."""
    import pyhf

    signal = join(tables[NOMINAL][name].inside(SIGNAL_REGION) for name in job.named("signal"))
    edges = [[0, 2.5, np.inf], np.quantile(signal.score, np.linspace(0.2, 1, SCORE_BINS + 1)), FIT_EDGES]

    def in_all_bins(table: Table, power: int = 1) -> np.ndarray:
        table = table.inside(SIGNAL_REGION)
        n_jets, mass = _columns(job, table, ["n_jets", "m_jj"]).T
        points = n_jets, table.score, mass.clip(FIT_EDGES[0], FIT_EDGES[-1])
        return np.histogramdd(points, edges, weights=table.weight**power)[0].ravel()

    background = join(tables[NOMINAL][name] for name in BACKGROUNDS)
    is_usable = in_all_bins(background) > np.sqrt(5 * in_all_bins(background, 2))

    def filled(table: Table, power: int = 1) -> np.ndarray:
        return in_all_bins(table, power)[is_usable].clip(min=1e-3)

    def sample(name: str) -> dict:
        modifiers = [
            {
                "name": systematic,
                "type": "histosys",
                "data": {
                    f"{end}_data": filled(tables[f"{systematic}_{side}"][name]).tolist()
                    for end, side in (("hi", "up"), ("lo", "down"))
                },
            }
            for systematic in dict.fromkeys(variation.systematic for variation in job.variations)
        ]
        errors = np.sqrt(filled(tables[NOMINAL][name], 2)).tolist()
        modifiers.append({"name": "stat", "type": "staterror", "data": errors})
        if name in job.named("signal"):
            modifiers.append({"name": "mu", "type": "normfactor", "data": None})
        return {"name": name, "data": filled(tables[NOMINAL][name]).tolist(), "modifiers": modifiers}

    samples = list(map(sample, job.named("signal", "background")))
    model = pyhf.Model({"channels": [{"name": "all", "samples": samples}]}, poi_name="mu")
    data = [*sum(filled(tables[NOMINAL][name]) for name in job.named("data")).round(), *model.config.auxdata]
    pyhf.set_backend("numpy", pyhf.optimize.minuit_optimizer(tolerance=1))
    mu, error = pyhf.infer.mle.fit(data, model, return_uncertainties=True)[model.config.poi_index]
    pyhf.infer.hypotest(0, data, model, test_stat="q0", return_expected=True)
    pyhf.infer.intervals.upper_limits.upper_limit(data, model, scan=mu + error * np.linspace(0.5, 3, 4))


def exports(job: Job, tables: Tables) -> None:
    """Only the events as Parquet and the models as JSON."""
    import pyarrow.parquet
    import xgboost

    for name, table in tables[NOMINAL].items():
        columns = dict(zip(job.variables, table.values.T, strict=True))
        columns |= {key: getattr(table, key) for key in ("weight", "fold", "region", "score")}
        pyarrow.parquet.write_table(pyarrow.table(columns), f"{job.output}/{name}.parquet")
    for fold in range(N_FOLDS):
        xgboost.Booster(model_file=f"{job.output}/fold{fold}.ubj").save_model(f"{job.output}/fold{fold}.json")


BEFORE_TRAINING = {each.__name__: each for each in (calibration, reweight, correction)}
AFTER_TRAINING = {each.__name__: each for each in (normalise, checks, fit, exports)}
