"""`python:` defines."""

import sys

import pytest

from expressions.sandbox import Events

BRANCHES = {"x": [1.0, 2.0], "Jet_pt": [[50.0, 20.0], []]}


@pytest.fixture
def call(tmp_path):
    def define(body, needs, module="analysis_code", **more):
        (tmp_path / f"{module}.py").write_text(f"import awkward as ak\ndef f(a):\n    return {body}\n")
        block = {"python": f"{module}:f", "needs": needs, **more}
        return Events(BRANCHES, define={"y": block}, folders=(str(tmp_path),))

    path = list(sys.path)
    yield define
    sys.path[:] = path
    sys.modules.pop("analysis_code", None)


@pytest.mark.parametrize(
    ("body", "needs", "more", "expected"),
    [
        ("a * 2", "x", {}, [2, 4]),
        ("a > 1", "x", {}, [0, 1]),
        ("ak.firsts(a.pt)", "Jet", {}, [50, None]),
        ("a + 1", "Jet_pt[0]", {}, [51, None]),
        ("a / 10", "Jet_pt", {"per": "Jet"}, [[5, 2], []]),
    ],
)
def test_values(call, body, needs, more, expected):
    assert call(body, needs, **more)("y") == expected


@pytest.mark.parametrize(
    ("body", "more", "message"),
    [
        ("1 / 0", {}, "analysis_code.py:3: division by zero"),
        ("[1]", {}, "gave 1 values for 2 events"),
        ("a", {}, "gave lists; name their collection"),
        ("a[:, :1]", {"per": "Jet"}, "one value for each object"),
        ("['1', '2']", {}, "must give numbers"),
        ("{'u': [1, 2]}", {}, "must give numbers"),
        ("[2**53 + 1, 0]", {}, "would be rounded"),
        ("(", {}, "cannot import 'analysis_code' (SyntaxError"),
        ("a", {"module": "json"}, "has already loaded another module 'json'"),
    ],
)
def test_error_wording(call, body, more, message):
    found = call(body, "Jet_pt", **more).error("y")
    assert found.startswith("define.y.python: ") and message in found
