"""Random expressions."""

import contextlib
import operator

import awkward as ak
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evsel.errors import EvselError
from evsel.expressions.definitions import Written
from evsel.expressions.functions import FUNCTIONS
from expressions.sandbox import Events, Memory, random_particles, same

BRANCHES = random_particles("Jet", 4, 8) | random_particles("Muon", 5, 8)
BRANCHES |= {"x": np.linspace(-2, 5, 8), "n": np.arange(8), "u": np.full(8, 2**64 - 1, np.uint64)}
SOURCE = Memory(BRANCHES | {"era": np.array(list("ABABABAB"))})
SEEDED = settings(derandomize=True, deadline=None, database=None)
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def leaves(*names):
    return st.sampled_from([(name, ak.Array(BRANCHES[name])) for name in names])


def combined(left, right):
    return st.one_of(
        st.builds(
            lambda a, sign, b: (f"({a[0]} {sign} {b[0]})", OPERATORS[sign](a[1], b[1])),
            left,
            st.sampled_from(list(OPERATORS)),
            right,
        ),
        st.builds(lambda a, b: (f"max({a[0]}, {b[0]})", np.maximum(a[1], b[1])), left, right),
        st.builds(
            lambda a, b: (f"({a[0]} > 1 ? {a[0]} : {b[0]})", ak.where(a[1] > 1, a[1], b[1])), left, right
        ),
        left.map(lambda a: (f"-abs({a[0]})", -abs(a[1]))),
    )


LISTS = st.recursive(leaves("Jet_pt", "Jet_eta"), lambda s: combined(s, s | leaves("x", "n")), max_leaves=3)
REDUCED = st.one_of(
    LISTS.map(lambda a: (f"sum(({a[0]})[Jet_eta > 0])", ak.sum(a[1][BRANCHES["Jet_eta"] > 0], axis=1))),
    LISTS.map(lambda a: (f"fill(min({a[0]}), 3)", ak.fill_none(ak.min(a[1], axis=1), 3))),
    LISTS.map(lambda a: (f"fill(({a[0]})[1], 3)", ak.fill_none(ak.pad_none(a[1], 2)[:, 1], 3))),
    LISTS.map(lambda a: (f"count({a[0]} < 1)", ak.sum(a[1] < 1, axis=1))),
)


@settings(SEEDED, max_examples=80)
@given(st.recursive(REDUCED | leaves("x", "n"), lambda s: combined(s, s), max_leaves=3), st.integers(0, 255))
def test_agrees_with_awkward(expression, bits):
    text, expected = expression
    keep = np.unpackbits(np.uint8([bits])).astype(bool)
    same(Events(SOURCE)(text), expected)
    same(Events(SOURCE, keep=keep)(text), expected[keep])


def survives(text):
    table = Events(SOURCE, {"z": {"pair": "Muon"}, "both": {"merge": ["Jet", "Muon"]}}, missing=[-1.0])
    with contextlib.suppress(EvselError):
        table.frame.column(table.scope.value(Written(("x",), text)))
    with contextlib.suppress(EvselError):
        table.cut(text)


@settings(SEEDED, max_examples=200)
@given(st.text() | st.text("xn01.e-+*()[]`'!&|<=:?,$ "))
def test_any_text_gives_a_value_or_a_message(text):
    survives(text)


def ill_typed(rng, depth):
    atoms = "x n u era 'A' 0 -1 2.5 true 0xffffffffffffffff Jet both z z.a"
    atoms += " Jet_pt Jet.charge Jet[0] Jet_pt[3] 1//0"
    if not depth or rng.random() < 0.3:
        return rng.choice(atoms.split())
    a, b, c = (f"({ill_typed(rng, depth - 1)})" for _ in range(3))
    sign = rng.choice(["+", "-", "*", "/", "//", "%", "**", "&", "|", "<<", ">>", "<", "==", "and", "or"])
    name = rng.choice(sorted(FUNCTIONS))
    call = f"{name}({', '.join([a, b, c, a][: rng.choice(FUNCTIONS[name].arity or (1, 2))])})"
    return rng.choice(
        [*[f"{a} {sign} {b}", call] * 3, f"{a}[{b}]", f"{a}[1:]", f"{a}.pt", f"not {a}", f"-{a}"]
    )


def test_any_mix_of_types_gives_a_value_or_a_message():
    rng = np.random.default_rng(1)
    for _ in range(2000):
        survives(str(ill_typed(rng, 2)))
