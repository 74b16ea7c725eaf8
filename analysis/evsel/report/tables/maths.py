"""The simple maths of labels as HTML and Markdown, which needs no script and no font."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from evsel.report.labels import spans
from evsel.report.signs import SIGNS

_SIGNS = {
    **{f"\\{name}": sign for name, sign in SIGNS.items()},
    **{f"\\{sign}": sign for sign in " %#$_{}"},
    **{r"\,": " ", "-": "−", r"\!\!\!/\,": "\N{COMBINING LONG SOLIDUS OVERLAY}"},
}
_TOKEN = re.compile(r"(?:\\!){3}/\\,|\\[a-zA-Z]+|\\.|\S")
_WRAPPERS = {
    **{"_": "<sub>{}</sub>", "^": "<sup>{}</sup>", r"\mathit": "<i>{}</i>", r"\mathbf": "<b>{}</b>"},
    **dict.fromkeys([r"\mathrm", r"\text"], "{}"),
}
_BAR = "\N{COMBINING OVERLINE}"
_MARKS = {
    **dict.fromkeys([r"\bar", r"\overline"], _BAR),
    r"\tilde": "\N{COMBINING TILDE}",
    r"\hat": "\N{COMBINING CIRCUMFLEX ACCENT}",
}


@dataclass(frozen=True)
class Markup:
    """A language that has HTML's subscripts and superscripts."""

    escape: Callable[[str], str]
    has_styles: bool = False
    """If so, they draw bars, which as marks may run into tall letters."""

    def spell(self, label: str) -> str | None:
        r"""Spell a label; None if its maths has more than letters, signs, accents, roots and indices.

        >>> import html
        >>> Markup(html.escape).spell(r"$Z \to \mu^+\mu^{-}$ & more")
        'Z → μ<sup>+</sup>μ<sup>−</sup> &amp; more'
        >>> Markup(html.escape).spell(r"$\frac{a}{b}$")
        """
        try:
            return "".join(
                self._atom(["}", *reversed(_TOKEN.findall(text)), "{"]) if is_maths else self.escape(text)
                for text, is_maths in spans(label)
            )
        except (LookupError, RecursionError):
            return None

    def _atom(self, stack: list[str]) -> str:
        """Take one sign, or one group in braces, off the stack."""
        token = stack.pop()
        if token == "{":
            parts = []
            while stack[-1] != "}":
                parts.append(self._atom(stack))
            stack.pop()
            return "".join(parts)
        if token in _WRAPPERS:
            return _WRAPPERS[token].format(self._atom(stack))
        if token in _MARKS:
            return self._marked(self._atom(stack), _MARKS[token])
        if token == r"\sqrt" and stack[-1] != "[":
            return f"√{under}" if len(under := self._atom(stack)) == 1 else f"√({under})"
        sign = _SIGNS[token] if token.startswith("\\") else _SIGNS.get(token, token)
        return f" {self.escape(sign)} " if sign in "→=<>≤≥" else self.escape(sign)

    def _marked(self, text: str, mark: str) -> str:
        if mark == _BAR and self.has_styles:
            return f'<span style="text-decoration: overline">{text}</span>'
        if not text.isalnum():
            raise LookupError(text)
        return "".join(letter + mark for letter in text)
