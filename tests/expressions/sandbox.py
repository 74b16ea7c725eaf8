"""Events in memory or in a file, on which expressions give plain Python values."""

import awkward as ak
import numpy as np
import pytest

from evsel.config.selection import Object, PythonDefine
from evsel.errors import SettingsError
from evsel.expressions.binding import Scope
from evsel.expressions.definitions import Definitions, Written
from evsel.expressions.frame import Frame
from evsel.expressions.graph import Graph
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Stored

KINDS = {"b": "bool", "i": "int", "u": "int", "f": "float", "U": "text"}


class Memory:
    """Branches as arrays. Lists are counted by `n<prefix>`, as in NanoAOD."""

    def __init__(self, branches):
        self.names, self.stored = list(branches), {}
        for name, values in branches.items():
            array = values if isinstance(values, np.ndarray) else ak.Array(values)
            self.n_entries = len(array)
            if array.ndim == 1:
                self.stored[name] = Stored(Column(np.asarray(array)))
            else:
                offsets = np.concatenate([[0], np.cumsum(ak.to_numpy(ak.num(array)))]).astype(np.int64)
                self.stored[name] = Stored(Column(ak.to_numpy(ak.flatten(array))), offsets)

    def branch(self, name):
        column, offsets = self.stored[name]
        counter = None if offsets is None else "n" + name.rpartition("_")[0]
        return Branch(name, KINDS[column.data.dtype.kind], offsets is not None, counter)

    def read(self, branch, start, stop):
        return self.stored[branch.name]


class Events:
    def __init__(self, source, objects=(), define=(), vary=(), keep=None, **more):
        self.source = Memory(source) if isinstance(source, dict) else source
        defines = {
            name: (("define", name), PythonDefine(**text) if isinstance(text, dict) else text)
            for name, text in dict(define).items()
        }
        objects = {name: Object.model_validate(block) for name, block in dict(objects).items()}
        self.scope = Scope(Graph(), self.source, Definitions(objects, defines, **more))
        if vary:
            self.scope = self.scope.varied({name: Written(("up", name), text) for name, text in vary.items()})
        self.frame = Frame(self.scope.graph, self.read, self.source.n_entries)
        if keep is not None:
            self.frame = self.frame.narrowed(np.asarray(keep))

    def read(self, name):
        return self.source.read(self.source.branch(name), 0, self.source.n_entries)

    def __call__(self, text):
        """The value for each event, with None for the unknown."""
        node = self.scope.term(Written(("x",), text))
        column = self.frame.value(node) if node.space else self.frame.column(node)
        gaps = column.gaps()
        values = [None if gaps is not None and gaps[i] else x for i, x in enumerate(column.data.tolist())]
        if not node.space:
            return values
        offsets = self.frame.value(node.space).offsets
        return [values[offsets[i] : offsets[i + 1]] for i in range(self.frame.size)]

    def cut(self, text):
        return self.frame.decide(self.scope.cut(Written(("x",), text))).data.tolist()

    def error(self, text, how=None):
        with pytest.raises((SettingsError, ExpressionError)) as caught:
            (how or self)(text)
        return str(caught.value)


def same(found, expected, tolerance=1e-9):
    """Equal, to rounding in double precision."""
    found, expected = (
        ak.to_list(x) if isinstance(x, ak.Array | np.ndarray) else x for x in (found, expected)
    )
    if isinstance(expected, list):
        assert len(found) == len(expected)
        for one, other in zip(found, expected, strict=True):
            same(one, other, tolerance)
    elif expected is None or expected != expected:
        assert found is None
    else:
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance)


def random_particles(prefix, seed, size=60, mean=2.5):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(mean, size)
    n = counts.sum()
    fields = {
        "pt": 5 + rng.exponential(30, n),
        "eta": rng.uniform(-2.5, 2.5, n),
        "phi": rng.uniform(-np.pi, np.pi, n),
        "mass": rng.uniform(1, 5, n),
        "charge": rng.choice([-1, 1], n).astype(np.int8),
    }
    return {f"{prefix}_{name}": ak.unflatten(values, counts) for name, values in fields.items()}
