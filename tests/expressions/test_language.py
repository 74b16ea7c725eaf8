"""Operators, functions and absent values, against values worked out by hand or by `math`."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest

from evsel.expressions.functions import FUNCTIONS
from expressions.sandbox import Events, same

T, F, U = True, False, None
BRANCHES = {
    "x": [1.5, -2.0, 4.0],
    "n": np.array([3, 0, -7], np.int32),
    "flag": np.array([1, 0, 1], np.uint8),
    "ok": [T, F, F],
    "gap": [-999.0, 2.0, 3.0],
    "era": np.array(["B", "C", "B"]),
    "Jet_pt": [[50.0, 20.0, 35.0], [], [10.0]],
    "Jet_id": [[1, 0, 1], [], [0]],
    "Jet_pad": [[1.0, -999.0, 2.0], [], [-999.0]],
    "Jet_genIdx": [[1, -1, 5], [], [0]],
    "Gen_pt": [[7.0, 8.0], [9.0], [6.0]],
    **{name: [1, 2, 3] for name in ("a.b", "a/b", "lambda", "mass", "order", "notes")},
}
VALUES = {
    "x + n * 2 - 1": [6.5, -3, -11],
    "n / 2": [1.5, 0, -3.5],
    "n // 2": [1, 0, -4],
    "n % 5": [3, 0, 3],
    "6 % n": [0, U, -1],
    "-x**2": [-2.25, -4, -16],
    "-x^2 + n^2": [6.75, -4, 33],
    "2**-1 + 2**3**2": [512.5] * 3,
    "1.e3 + .5 + 2.f + 0x10 + 1E-1": [1018.6] * 3,
    "+x": [1.5, -2, 4],
    "(n << 2) + (n >> 1) + (n | 4)": [20, 4, -35],
    "1 << n": [8, 1, U],
    "n & 2 and true": [T, F, F],
    "0 < x <= 1.5": [T, F, F],
    "x > 0 && !ok || n == 0": [F, T, T],
    "x >= 4 or not flag": [F, T, T],
    "(x > 0) & ~ok | (n != n)": [F, F, T],
    "ok ? x : n": [1.5, 0, -7],
    "x if ok else 1 if flag else 2": [1.5, 2, 1],
    "ok + ok": [2, 0, 0],
    "kTRUE and True and not false": [T] * 3,
    "era == 'B'": [T, F, T],
    "TMath::Abs(x) + std::fabs(n) + TMath::Power(2, 2)": [8.5, 6, 15],
    "TMath::Pi() - pi + pi()": [math.pi] * 3,
    "min(x, n, 1) + TMath::Max(x, 0)": [2.5, -2, -3],
    "clip(x, 0, 2) + pow(x, 2) + sign(x)": [4.75, 3, 19],
    "round(x) + hypot(3, 4) + atan2(0, 1)": [7, 3, 9],
    "`a.b` + `a/b` + `lambda` + `mass` + mass + lambda + (a.b) + order + notes": [9, 18, 27],
    "gap * 2": [U, 4, 6],
    "exists(gap)": [F, T, T],
    "fill(gap, n)": [3, 2, 3],
    "where(gap > 2, 1, 0)": [U, 0, 1],
    "where(ok, 1, gap)": [1, 2, 3],
    "sqrt(x) > 0": [T, U, T],
    "Jet_pt[1]": [20, U, U],
    "Jet_pt[-1]": [35, U, 10],
    "Jet_pt[len(Jet_pt) - 2]": [20, U, U],
    "Jet_pt[no_match]": [U, U, U],
    "Jet_pt[1:]": [[20, 35], [], []],
    "Jet_pt[:2] * x": [[75, 30], [], [40]],
    "Jet_id[Jet_pt > 30] * Jet_pt[Jet_pt > 30]": [[50, 35], [], []],
    "Jet[Jet_pt < 40][0].pt": [20, U, 10],
    "Gen_pt[Jet_genIdx]": [[8, U, U], [], [6]],
    "at(Jet_pt, Jet_id)": [[20, 50, 20], [], [10]],
    "exists(Gen[Jet_genIdx])": [[T, F, F], [], [T]],
    "exists(Gen[Jet[Jet.pt > 15].genIdx])": [[T, F, F], [], []],
    "count(Gen[Jet_genIdx])": [1, 0, 1],
    "sum(Jet_pt)": [105, 0, 10],
    "prod(Jet_pt)": [35000, 1, 10],
    "prod(Jet_id + 1)": [4, 1, 1],
    "min(Jet_pt) + max(Jet_id)": [21, U, 10],
    "mean(Jet_pt)": [35, U, 10],
    "any(Jet_id)": [T, F, F],
    "all(Jet_pt > 15)": [T, T, F],
    "any(Jet_pad > 1)": [T, F, U],
    "all(Jet_pad > 1)": [F, T, U],
    "sum(Jet_pad)": [U, 0, U],
    "count(Jet_pad)": [2, 0, 0],
    "count(Jet_pad > 1)": [1, 0, 0],
    "count(Jet_id & 1)": [2, 0, 0],
    "count(Jet) + len(Jet_pad) + Length$(Jet_id)": [9, 0, 3],
    "count(Jet[1])": [1, 0, 0],
    "exists(Jet)": [T, F, T],
    "Sum$(Jet_pt * (Jet_pt > 30))": [85, 0, 0],
    "Max$(Jet_pt) + Min$(Jet_pt)": [70, 0, 20],
    "Max$(Jet_pad)": [U, 0, U],
    "Alt$(Jet_pt[1], -1)": [20, -1, -1],
}


def events(branches=BRANCHES, **more):
    return Events(branches, missing=[-999.0], defaults={"no_match": "-1"}, **more)


@pytest.mark.parametrize("text", VALUES)
def test_value_whole_narrowed_and_empty(text):
    same(events()(text), VALUES[text])
    for keep in itertools.product([T, F], repeat=3):
        same(events(keep=keep)(text), list(itertools.compress(VALUES[text], keep)))


@pytest.mark.parametrize(
    "name", sorted(FUNCTIONS.keys() & set(dir(math)) - {"pi", "pow", "prod", "hypot", "atan2"})
)
def test_maths(name):
    x = 1.25 if name == "acosh" else 0.25
    same(Events({"x": np.float32([x])})(f"{name}(x)"), [getattr(math, name)(x)], 1e-14)


def test_logic_is_kleenes():
    pairs = list(itertools.product([0.0, 0.5, 1.0], repeat=2))
    a, b = np.where(np.array(pairs) == 0.5, np.nan, pairs).T
    table, named = Events({"a": a, "b": b}), {0: F, 0.5: U, 1: T}
    assert table("a and b") == [named[min(pair)] for pair in pairs]
    assert table("a or b") == [named[max(pair)] for pair in pairs]
    assert table("not a") == [named[1 - pair[0]] for pair in pairs]


@pytest.mark.parametrize(
    "text",
    [
        "not (Jet_pt[0] > 30)",
        "x < 9 and !(gap > 2)",
        "all(not (Jet_pad > 5))",
        "count(Jet[Jet.pt > 5 and not (gap > 2)]) > 0",
        "where(ok, not (gap > 2), true)",
    ],
)
def test_veto_on_absent_values_is_refused(text):
    table = events()
    message = table.error(text, table.cut)
    assert "is ambiguous where a value is absent; write 'not fill((" in message
    assert "false)' to keep those events" in message and "true)' to drop them" in message


def test_veto_that_decides_nothing_or_is_spelt_out_passes():
    assert events().cut("not fill(Jet_pt[0] > 30, false)") == [F, T, T]
    assert events().cut("exists(Jet[0]) and not (Jet_pt[0] > 30)") == [F, F, T]
    assert events().cut("Jet_pt[0] <= 30") == [F, F, T]


ERRORS = {
    "n==2&(x>0)": "write 'n==2 and (x>0)'",
    "!n == 1": "is ambiguous; use brackets",
    "x > 0 == n > 0": "the chain 'x > 0 == n > 0' is ambiguous",
    "(x > 0) ^ ok": "write ** for a power, or != for xor",
    "~n": "~ on an integer is ambiguous",
    "x = 1": "write == to compare",
    "x > 0,5": "write decimals with a point",
    "n in (1, 2)": "write x == 11 or x == 13",
    "ok order": "unexpected 'order'",
    "abs(x": "ends too early",
    "Jet_pT[0]": "no branch or definition 'Jet_pT'; did you mean 'Jet_pt'?",
    "Jet.ptt": "no field 'ptt' in Jet; did you mean 'pt'?",
    "x.pt": "is a number, so it has no field 'pt'",
    "sqr(x)": "no function 'sqr'; did you mean 'sqrt'?",
    "abs(x, n)": "takes 1 argument(s), but has 2",
    "Jet_pt > 1": "write any(Jet_pt > 1) or all(Jet_pt > 1)",
    "x": "'x' is a number, not true or false; compare it",
    "Jet": "an object stands where a number is needed",
    "mass(x)": "a number stands where an object is needed",
    "Jet_pt + Gen_pt": "lists of different objects cannot be combined",
    "Jet_pt[Jet_id]": "Jet_pt[(Jet_id) != 0] for flags, or at(Jet_pt, Jet_id) for positions",
    "count(Jet_id)": "count(Jet_id != 0) for flags, or len(Jet_id)",
    "count(x)": "needs a list per event",
    "Jet_pt[:1.5]": "must be whole numbers",
    "Jet_pt[x]": "can be indexed by a whole number",
    "x[0]": "is not a list",
    "x & 1": "needs integers",
    "era + 1": "text can only be compared",
    "18446744073709551616": "needs more than 64 bits",
    "-18446744073709551615": "needs more than 64 bits",
    "n * 2**62 > 0": "needs more than 64 bits",
    "prod(Jet_id + 10**9) > 0": "needs more than 64 bits",
    "sum(Jet_id + 2**62) > 0": "needs more than 64 bits",
    "(" * 200 + "x" + ")" * 200: "may nest 100 operations",
    "x + " * 3000 + "x": "may have 10,000 characters",
}


@pytest.mark.parametrize("text", ERRORS, ids=lambda text: text[:30])
def test_error_wording(text):
    table = events()
    assert ERRORS[text] in table.error(text, table.cut)


def test_nested_chains_bind_in_linear_time():
    assert events()("0 <= (" * 25 + "ok" + ") <= 1" * 25) == [T] * 3


@pytest.mark.parametrize(
    "text",
    [
        "u % 5",
        "u // 3",
        "u - 1",
        "u >> 60",
        "u & 255",
        "u > i",
        "u == i",
        "max(u, -1)",
        "u % -7",
        "i - u % 2",
    ],
)
def test_large_integers_are_exact(text):
    u, i = [2**64 - 1, 2**63 + 1, 2**53 + 1, 1], [-1, 2**63 - 1, 2**53, 1]
    expected = [eval(text, {"u": a, "i": b}) for a, b in zip(u, i, strict=True)]
    table = Events({"u": np.array(u, np.uint64), "i": np.array(i)})
    assert table(text) == expected
    assert table("fill(u, 0)") == table("where(u > 0, u, -1)") == table("floor(u)") == u
    assert table("u == 9007199254740992") == [F] * 4


def test_small_integers_do_not_wrap():
    table = Events({"a": np.uint8([200]), "b": np.int8([-128]), "run": np.uint32([325001])})
    assert [table(t)[0] for t in ("a + a", "-a", "abs(b)", "a < 300", "a > -1")] == [400, -200, 128, T, T]
    assert table("run * 10**12 + 1") == [325001000000000001]


@pytest.mark.parametrize("text", ["x", "abs(x)", "fill(x, 0)", "max(x, 0)", "where(x > 0, x, -1)"])
def test_single_precision_equals_the_literal_that_was_stored(text):
    assert Events({"x": np.float32([0.7])})(f"{text} >= 0.7 and {text} == 0.7") == [T]


def test_missing_by_branch():
    branches = {"jpt": np.float32([-999.9, 1]), "jpt_up": np.float32([-999.9, 2]), "q": [-999.9, 1]}
    table = Events(branches, missing={"jpt": [-999.9], "only_in_simulation": [0]})
    assert (table("jpt"), table("q")) == ([U, 1], [-999.9, 1])
    assert Events(branches, missing={"jpt": [-999.9]}, vary={"jpt": "jpt_up"})("jpt") == [U, 2]
    assert "missing.jtp: no branch 'jtp'; did you mean 'jpt'?" in Events(
        branches, missing={"jtp": [0]}
    ).error("jpt")
    assert "missing.y: is no branch" in Events(branches, define={"y": "q"}, missing={"y": [0]}).error("y")


def test_definitions():
    table = events(define={"x": "x * 2", "y": "x + 1", "p": "q", "q": "p"})
    assert table("y") == [4, -3, 9]
    assert "in a circle: p -> q -> p" in table.error("p")


def test_every_function_is_documented():
    page = (Path(__file__).parents[2] / "docs/expressions.md").read_text(encoding="utf-8").lower()
    assert [name for name in FUNCTIONS if f"`{name}(" not in page and f"`{name}`" not in page] == []
