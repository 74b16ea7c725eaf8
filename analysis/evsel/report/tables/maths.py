"""The simple maths of labels as HTML, which needs no script and no font."""

from __future__ import annotations

import html
import re

from evsel.report.labels import spans
from evsel.report.tables.latex import MATHS

_SIGNS = {command: sign for sign, command in MATHS.items()} | {r"\rightarrow": "→", r"\,": " ", "\\ ": " "}
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S")
_WRAPPERS = {
    "_": "<sub>{}</sub>",
    "^": "<sup>{}</sup>",
    **dict.fromkeys([r"\bar", r"\overline"], '<span style="text-decoration: overline">{}</span>'),
    **dict.fromkeys([r"\mathrm", r"\text"], "{}"),
}


def label_to_html(label: str) -> str | None:
    r"""Spell a label; None if its maths has more than letters, signs, bars, subscripts and superscripts.

    >>> label_to_html(r"$Z \to \ell^+\ell^{-}$ & more"), label_to_html(r"$\frac{a}{b}$")
    ('Z → ℓ<sup>+</sup>ℓ<sup>−</sup> &amp; more', None)
    """  # noqa: RUF002
    try:
        return "".join(_maths(text) if is_maths else html.escape(text) for text, is_maths in spans(label))
    except (LookupError, RecursionError):
        return None


def _maths(text: str) -> str:
    return _atom(["}", *reversed(_TOKEN.findall(text)), "{"])


def _atom(stack: list[str]) -> str:
    """Take one sign, or one group in braces, off the stack."""
    token = stack.pop()
    if token == "{":
        parts = []
        while stack[-1] != "}":
            parts.append(_atom(stack))
        stack.pop()
        return "".join(parts)
    if token in _WRAPPERS:
        return _WRAPPERS[token].format(_atom(stack))
    sign = _SIGNS[token] if token.startswith("\\") else _SIGNS.get(token, token)
    return html.escape(f" {sign} " if sign in "→=<>≤≥" else sign)
