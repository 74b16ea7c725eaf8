"""Random expressions."""

import contextlib
import operator
import time

import awkward as ak
import numpy as np
import pytest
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


def unbracketed(terms, signs):
    """Terms with operators between them, so that precedence decides."""
    pairs = st.lists(st.tuples(st.sampled_from(signs), terms), max_size=3)
    return st.builds(lambda first, rest: " ".join([first, *(f"{s} {t}" for s, t in rest)]), terms, pairs)


SUMS = unbracketed(
    st.sampled_from(["x", "n", "-x", "-n ** 2", "3", "2.5", "2 ** -x"]),
    ["+", "-", "*", "/ 4 +", "// 2 -", "% 3 *"],
)
CONDITIONS = unbracketed(
    st.builds(
        "{}{} {} {}".format, st.sampled_from(["", "not ", "-1 < "]), SUMS, st.sampled_from(["<", "<="]), SUMS
    ),
    ["and", "or"],
)


@settings(SEEDED, max_examples=50)
@given(SUMS, SUMS, CONDITIONS)
def test_precedence_is_pythons(first, second, condition):
    """Python evaluates the same text, one event at a time."""
    events = [{"x": float(x), "n": int(n)} for x, n in zip(BRANCHES["x"], BRANCHES["n"], strict=True)]
    expected = [eval(f"{first} if {condition} else {second}", event) for event in events]
    same(Events(SOURCE)(f"{first} if {condition} else {second}"), expected)
    in_root = condition.replace(" and ", " && ").replace(" or ", " || ")
    same(Events(SOURCE)(f"{in_root} ? {first} : {second}".replace("**", "^")), expected)


ITEMWISE = "abs sign floor ceil exp sin cos tan arctan sinh cosh tanh arcsinh"
ITEMWISE += " sqrt log log2 log10 log1p arcsin arccos"
REDUCTIONS = {
    "sum({})": lambda a: ak.sum(a, axis=1),
    "prod({})": lambda a: ak.prod(a, axis=1),
    "min({})": lambda a: ak.min(a, axis=1),
    "max({})": lambda a: ak.max(a, axis=1),
    "mean({})": lambda a: ak.mean(a, axis=1),
    "len({})": ak.num,
    "any({} > 0.3)": lambda a: ak.any(a > 0.3, axis=1),
    "all({} > 0.3)": lambda a: ak.all(a > 0.3, axis=1),
    "{}[0]": ak.firsts,
    "{}[-1]": lambda a: ak.firsts(a[:, ::-1]),
    "exists({}[2])": lambda a: ak.num(a) > 2,
    "Max$({})": lambda a: ak.fill_none(ak.max(a, axis=1), 0),
    "Alt$({}[1], 7)": lambda a: ak.fill_none(ak.firsts(a[:, 1:]), 7),
}
SUBSETS = {
    "{}": lambda a: a,
    "{}[1:]": lambda a: a[:, 1:],
    "{}[:2]": lambda a: a[:, :2],
    "{}[Jet_charge > 0 or not Jet_pt > 30]": lambda a: a[
        (BRANCHES["Jet_charge"] > 0) | (BRANCHES["Jet_pt"] <= 30)
    ],
}


@settings(SEEDED, max_examples=120)
@given(
    LISTS,
    st.sampled_from(ITEMWISE.split()),
    st.sampled_from(list(SUBSETS)),
    st.sampled_from(list(REDUCTIONS)),
)
def test_functions_subsets_and_reductions_agree_with_awkward(expression, function, subset, reduction):
    text, values = expression
    # Inside (0, 1), every function has a value.
    text, values = f"{function}(1 / (1.1 + abs({text})))", getattr(np, function)(1 / (1.1 + abs(values)))
    same(
        Events(SOURCE)(reduction.format(subset.format(text))), REDUCTIONS[reduction](SUBSETS[subset](values))
    )


TOKENS = "x Jet Jet_pt z . pt a ( ) [ ] , : ? 0 1e999 -1 1.5 'A' `x`"
TOKENS += " + - * ** / < == and or not ! & if else max mass"


@settings(SEEDED, max_examples=300)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=7))
def test_any_run_of_tokens_gives_a_value_or_a_message(tokens):
    survives(" ".join(tokens))


@pytest.mark.parametrize(
    "text",
    [
        "(" * 4000 + "x" + ")" * 4000,
        "-" * 9000 + "x",
        "not " * 2000 + "x",
        "x+" * 4900 + "x",
        "x>0 or " * 1400 + "true",
        "x<" * 4900 + "x",
        "x**" * 3000 + "x",
        "Jet" + "[0:]" * 2000,
        "z" + ".a" * 4000,
        "max(" + "x," * 4900 + "x)",
        "mass(" + "z," * 4900 + "z)",
        "9" * 9000,
        "9**9**9**9",
        "1 << 10**15",
        "Jet_pt[" + "9" * 30 + ":]",
        "x" * 1_000_000,
    ],
    ids=lambda text: text[:10],
)
def test_huge_expressions_are_answered_quickly(text):
    start = time.process_time()
    survives(text)
    assert time.process_time() - start < 5
