"""The pipeline of one fold as an ONNX graph, step by step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import onnx.checker
from onnx import TensorProto, helper, numpy_helper
from sklearn.pipeline import Pipeline

from evsel.arrays import Array, Floats
from evsel.errors import EvselError
from evsel.learn import ubjson
from evsel.learn.cuts import AT_LEAST, EXISTS
from evsel.learn.ensemble import trees_of
from evsel.learn.scoring import Outputs

INPUT, OUTPUT = "features", "score"
_OPSETS = [helper.make_opsetid("", 15), helper.make_opsetid("ai.onnx.ml", 2)]
_ACTIVATIONS = {"relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid", "identity": "Identity"}


def to_onnx(pipeline: Pipeline, outputs: Outputs) -> bytes:
    """A model from float32 `features` of shape (n_rows, n_features) to a float32 `score` for each row."""
    graph = _Graph()
    x = graph.double(INPUT)
    for _, step in pipeline.steps:
        x = _convert(graph, step, x)
    priors = np.ones((len(outputs.classes), 1)) * np.reshape(outputs.priors or 1.0, (-1, 1))
    signal = graph("MatMul", x, priors * np.reshape(outputs.is_signal, (-1, 1)))
    score = graph("Reshape", graph("Div", signal, graph("MatMul", x, priors)), np.array([-1]))
    graph.nodes.append(helper.make_node("Cast", [score], [OUTPUT], to=TensorProto.FLOAT))
    given = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["rows", pipeline.n_features_in_])
    scored = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["rows"])
    whole = helper.make_graph(graph.nodes, "evsel", [given], [scored], graph.constants)
    model = helper.make_model(whole, opset_imports=_OPSETS, ir_version=8, producer_name="evsel")
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def score_with_onnx(model: bytes, x: Floats) -> Floats:
    """ONNX Runtime's scores for `x` of shape (n_features, n_rows)."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return np.asarray(session.run([OUTPUT], {INPUT: np.ascontiguousarray(x.T, np.float32)})[0])


class _Graph:
    """Nodes in order. Between the steps, values are matrices of doubles with a row for each event."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: str | Array | float, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"v{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def double(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.DOUBLE)

    def single(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.FLOAT)

    def columns(self, x: str, numbers: Sequence[int] | Array) -> str:
        return self("Gather", x, np.asarray(numbers, np.int64), axis=1)

    def affine(self, x: str, matrix: Floats, shift: Floats | float) -> str:
        return self("Add", self("MatMul", x, np.asarray(matrix, float)), np.asarray(shift, float))

    def both(self, chance: str) -> str:
        """The probabilities of two classes from that of the second."""
        return self("Concat", self("Sub", 1.0, chance), chance, axis=1)

    def chances(self, margin: str, n_columns: int) -> str:
        return self.both(self("Sigmoid", margin)) if n_columns == 1 else self("Softmax", margin, axis=1)

    def _constant(self, values: Array | float) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)


def _convert(graph: _Graph, step: Any, x: str) -> str:
    name = f"{type(step).__module__}.{type(step).__name__}"
    if name not in _STEPS:
        raise EvselError(f"evsel has no ONNX form of {type(getattr(step, 'estimator', step)).__name__}")
    return _STEPS[name](graph, step, x)


def _standardiser(graph: _Graph, step: Any, x: str) -> str:
    parts = []
    if len(step.numeric_):
        values = graph.columns(x, step.numeric_)
        filled = graph("Where", graph("IsNaN", graph.single(values)), step.fill_, values)
        parts.append(graph("Div", graph("Sub", filled, step.mean_), step.scale_))
    if len(step.incomplete_):
        parts.append(graph.double(graph("IsNaN", graph.single(graph.columns(x, step.incomplete_)))))
    if len(step.categories_):
        numbers, codes = step.categories_.T
        parts.append(graph.double(graph("Equal", graph.columns(x, numbers), codes)))
    return graph("Concat", *parts, axis=1)


def _polynomial(graph: _Graph, step: Any, x: str) -> str:
    """Each product takes as many columns as the highest does, from those of `x` and one of ones."""
    padded = graph("Pad", x, np.array([0, 0, 0, 1]), 1.0)
    degrees = step.powers_.sum(axis=1)
    powers = np.column_stack([step.powers_, degrees.max() - degrees])
    factors = np.array([np.repeat(np.arange(len(row)), row) for row in powers])
    return reduce(lambda a, b: graph("Mul", a, b), [graph.columns(padded, each) for each in factors.T])


def _components(graph: _Graph, step: Any, x: str) -> str:
    return graph("MatMul", graph("Sub", x, step.mean_), step.components_.T)


def _logistic(graph: _Graph, step: Any, x: str) -> str:
    return graph.chances(graph.affine(x, step.coef_.T, step.intercept_), len(step.coef_))


def _network(graph: _Graph, step: Any, x: str) -> str:
    network = step.network_
    for number, (matrix, shift) in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        x = graph.affine(graph(_ACTIVATIONS[network.activation], x) if number else x, matrix, shift)
    return graph.chances(x, network.n_outputs_)


def _cuts(graph: _Graph, step: Any, x: str) -> str:
    score: str | float = float(step.top_)
    if not len(step.steps_):
        raise EvselError("the model makes no cut")
    for level, feature, test, value in step.steps_[::-1]:
        column, bound = graph.single(graph.columns(x, [int(feature)])), np.array(value, np.float32)
        if test == EXISTS:
            fails = graph("IsNaN", column)
        else:
            fails = graph("Less" if test == AT_LEAST else "GreaterOrEqual", column, bound)
        score = graph("Where", fails, float(level), score)
    return graph.both(str(score))


def _against_rest(graph: _Graph, step: Any, x: str) -> str:
    """The probabilities need no common norm, since the score is a ratio of them."""
    own = [graph.columns(_convert(graph, each, x), [1]) for each in step.estimators_]
    return graph("Add", graph("Concat", *own, axis=1), 1e-12)


def _xgboost(graph: _Graph, step: Any, x: str) -> str:
    document = ubjson.decode(step.model_)
    learner = document["learner"]
    if (booster := learner["gradient_booster"]["name"]) != "gbtree":
        raise EvselError(f"evsel has no ONNX form of the booster {booster}")
    keys = ("left_children", "right_children", "split_indices", "split_conditions", "default_left")
    trees = [
        (*(tree[key] for key in keys), np.reshape(tree["split_conditions"], (-1, 1)))
        for tree in trees_of(document)
    ]
    total = _trees(graph, x, trees, "BRANCH_LT")
    base = float(learner["learner_model_param"]["base_score"].strip("[]"))
    if learner["objective"]["name"] == "binary:logistic":
        return graph.chances(graph("Add", total, np.log(base / (1 - base))), 1)
    return graph.both(graph("Clip", graph("Add", total, base), 0.0, 1.0))


def _tree(graph: _Graph, step: Any, x: str) -> str:
    tree = step.tree_
    nearest = tree.threshold.astype(np.float32)
    # scikit-learn compares single-precision values with thresholds in double precision.
    threshold = np.where(nearest > tree.threshold, np.nextafter(nearest, np.float32("-inf")), nearest)
    nodes = tree.children_left, tree.children_right, tree.feature, threshold, tree.missing_go_to_left
    return _trees(graph, x, [(*nodes, tree.value[:, 0])], "BRANCH_LEQ")


def _trees(graph: _Graph, x: str, trees: Sequence[Sequence[Array]], comparison: str) -> str:
    """The sum of the trees' leaves. Each tree has an array by node for each of the names below."""
    left, right, feature, threshold, missing_go_left, value = map(np.concatenate, zip(*trees, strict=True))
    sizes = [len(tree[0]) for tree in trees]
    tree, node = np.repeat(np.arange(len(sizes)), sizes), np.concatenate([np.arange(n) for n in sizes])
    is_leaf, n_targets = left < 0, value.shape[1]
    lists = {
        "nodes_treeids": tree,
        "nodes_nodeids": node,
        "nodes_modes": np.where(is_leaf, "LEAF", comparison),
        "nodes_featureids": np.where(is_leaf, 0, feature),
        "nodes_values": threshold,
        "nodes_truenodeids": np.maximum(left, 0),
        "nodes_falsenodeids": np.maximum(right, 0),
        "nodes_missing_value_tracks_true": missing_go_left.astype(int),
        "target_treeids": np.repeat(tree[is_leaf], n_targets),
        "target_nodeids": np.repeat(node[is_leaf], n_targets),
        "target_ids": np.tile(np.arange(n_targets), is_leaf.sum()),
        "target_weights": value[is_leaf].ravel(),
    }
    attributes = {key: values.tolist() for key, values in lists.items()} | {"n_targets": n_targets}
    return graph.double(graph("TreeEnsembleRegressor", graph.single(x), domain="ai.onnx.ml", **attributes))


_STEPS: dict[str, Callable[[_Graph, Any, str], str]] = {
    "evsel.learn.linear.Standardiser": _standardiser,
    "sklearn.preprocessing._polynomial.PolynomialFeatures": _polynomial,
    "evsel.learn.preprocess.BestColumns": lambda graph, step, x: graph.columns(x, step.kept_),
    "evsel.learn.preprocess.Components": _components,
    "evsel.learn.linear.Logistic": _logistic,
    "evsel.learn.network.Network": _network,
    "evsel.learn.cuts.Cuts": _cuts,
    "evsel.learn.tree.RuleTree": _tree,
    "evsel.learn.boosting.Boosting": _xgboost,
    "evsel.learn.forest.Forest": _xgboost,
    "evsel.learn.wrappers.OneAgainstRest": _against_rest,
}
"""Transformers give the next step's input, and models the probability of each class."""
