"""The fold models in formats that C++ frameworks read, each scored again and compared."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from evsel.arrays import Floats, Integers
from evsel.config.analysis import SIGNAL_REGION
from evsel.config.classifiers import FoldsBy
from evsel.errors import EvselError, SettingsError
from evsel.events.decisions import decide
from evsel.events.hashing import event_keys, places
from evsel.events.view import View
from evsel.events.views import Events
from evsel.learn import store
from evsel.learn.scoring import FoldModels, Outputs
from evsel.learn.tree_model import score_with_xgboost
from evsel.records.result import Result
from evsel.records.selection import Cut
from evsel.report.names import distinct_names
from evsel.report.sections.model import Section
from evsel.steps.plan import MODELS, Plan

SELECTION = "selection.json"
TOLERANCE = 1e-4
MOST_CHANGED = 1e-3
"""The share of the compared events whose decision may change through rounding."""
_MOST_EVENTS = 10_000
"""Of each class, for the comparison."""


@dataclass(frozen=True)
class _Format:
    suffix: str
    convert: Callable[[Pipeline, Outputs], bytes]
    score: Callable[[bytes, Floats], Floats]


@dataclass(frozen=True)
class Check:
    """How the exported models' scores compare with evsel's own."""

    n_events: int
    largest_difference: float
    margin: float
    """Added to an exported score before the cut, so that events right at a threshold still pass."""
    n_changed: int
    """The events whose decision differs."""


def section(plan: Plan, result: Result, events: Events, kinds: Sequence[str]) -> Section:
    """Export every classifier that can be. It is an error if the one in use cannot."""
    if result.use is None:
        raise SettingsError.at(("export",), f"there is no classifier to export; remove {kinds[0]}")
    files: dict[str, dict[str, bytes]] = {kind: {} for kind in kinds}
    sentences = []
    for name, stem in distinct_names(plan.classifiers).items():
        trust = plan.analysis.classifiers[name].trusted
        models = store.load(plan.classifiers[name] / MODELS, trust=trust, folders=plan.settings.folders)
        for kind in kinds:
            try:
                written, check = _export(_format(kind), models, events, name, result.classifiers[name].cut)
            except EvselError as error:
                refusal = f"{name} cannot be exported as {kind}: {error}"
                if name == result.use:
                    raise SettingsError.at(("export",), f"{refusal}; remove {kind} from the list") from None
                sentences.append(f"{refusal}.")
                continue
            files[kind] |= {f"{stem}/{file}": content for file, content in written.items()}
            sentences.append(
                f"`exports/{kind}/{stem}` gives the scores of {name} to {check.largest_difference:.1g}, and "
                f"another decision for {check.n_changed} of {check.n_events:,} events."
            )
    return Section("Exported models", sentences, exports={k: partial(_write, v) for k, v in files.items()})


def _format(kind: str) -> _Format:
    if kind == "xgboost":
        return _Format("json", _to_xgboost, score_with_xgboost)
    from evsel.learn.onnx_graph import score_with_onnx, to_onnx

    return _Format("onnx", to_onnx, score_with_onnx)


def _to_xgboost(pipeline: Pipeline, outputs: Outputs) -> bytes:
    if not store.is_plain_xgboost(pipeline) or not outputs.is_binary:
        raise EvselError("only boosting and forest, of two classes and with no 'preprocess', are; try onnx")
    return bytes(pipeline[-1].get_booster().save_raw("json"))


def _export(
    form: _Format, models: FoldModels, events: Events, name: str, cut: Cut
) -> tuple[dict[str, bytes], Check]:
    if models.decorrelate:
        raise EvselError("the map of 'decorrelate' has no such form, and only 'evsel apply' uses it")
    converted = [form.convert(pipeline, models.outputs) for pipeline in models.pipelines]

    def score(columns: dict[str, Floats], fold: Integers) -> Floats:
        x, scores = np.array([columns[each] for each in models.features]), np.empty(len(fold), np.float32)
        for number in np.unique(fold):
            scores[fold == number] = form.score(converted[number], x[:, fold == number])
        return scores

    check = _compare(score, models, events, name, cut)
    files = {f"fold_{number}.{form.suffix}": content for number, content in enumerate(converted)}
    selection = {
        "format": 1,
        "classifier": name,
        "features": models.features,
        "models": list(files),
        "thresholds": cut.thresholds if len(cut.categories) == 1 else None,
        "margin": check.margin,
        "categories": [
            {"name": c.name, "where": events.analysis.categories.get(c.name), "edges": c.edges}
            for c in cut.categories
        ],
        "folds": _fold_rule(events),
        "check": {key: value for key, value in asdict(check).items() if key != "margin"},
    }
    return files | {SELECTION: json.dumps(selection, indent=2).encode() + b"\n"}, check


def _compare(
    score: Callable[[dict[str, Floats], Integers], Floats],
    models: FoldModels,
    events: Events,
    name: str,
    cut: Cut,
) -> Check:
    """On events of the signal region, and on made-up ones with missing and extreme values."""
    views = [events.together(events.analysis.named(role), SIGNAL_REGION) for role in ("signal", "background")]
    views = [view.sliced(slice(None, None, len(view) // _MOST_EVENTS + 1)) for view in views]
    view = View(events, views[0].parts + views[1].parts)
    own, fold, probes = view.score(name), view.fold(), store.probes(models)
    exported = score({feature: view.values(feature) for feature in models.features}, fold)
    largest = float(np.abs(exported - own).max())
    if not (worst := np.max([largest, *np.abs(score(*probes) - models.score(*probes))])) <= TOLERANCE:
        raise EvselError(f"the exported model's scores differ by up to {worst:.2g}")
    margin = max(2 * largest, 2.0**-23)
    bins = decide(cut, exported.astype(float) + margin, fold, view.category())
    n_changed = int(np.sum(bins != view.score_bin(name)))
    if n_changed > max(2, MOST_CHANGED * len(own)):
        raise EvselError(f"rounding changes the decision of {n_changed} of {len(own):,} events")
    return Check(len(own), largest, margin, n_changed)


def _fold_rule(events: Events) -> dict[str, Any]:
    analysis, rule = events.analysis, events.fold_rule
    assert rule is not None
    if isinstance(analysis.folds, FoldsBy):
        return {"by": analysis.folds.by, "values": rule.values}
    example = [1, 2309460469]
    place = places(event_keys([np.array([part], np.uint64) for part in example]), rule.seed)
    return {
        "seed": rule.seed,
        "event_id": analysis.event_id,
        "event_id_of_sample": {n: s.event_id for n, s in analysis.samples.items() if s.event_id is not None},
        "edges": rule.other_edges,
        "edges_of_sample": rule.edges,
        "example": {"id": example, "place": float(place[0])},
    }


def _write(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
