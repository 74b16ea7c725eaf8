"""ROOT's spelling of labels, such as `m_{#mu#mu}`, turned into that of `labels`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from evsel.report.labels import Span, spans
from evsel.report.signs import GREEK, SIGNS

_ACCENTS = ("bar", "tilde", "hat", "vec", "dot", "ddot", "sqrt")
_FORMS = {
    **{sign: f"{sign}{{%s}}" for sign in "_^"},
    **{f"#{name}": rf"\{name}{{%s}}" for name in _ACCENTS},
    "#slash": r"{%s\!\!\!/\,}",
    "#frac": r"\frac{%s}{%s}",
}
_FONTS = {"#it": r"\mathit", "#bf": r"\mathbf"}
_IGNORED = r"#(?:font|color|scale|kern|lower)\[[-.\d]+\]"
_CALL = re.compile(rf"(?:{'|'.join(map(re.escape, [*_FORMS, *_FONTS]))}|#splitline|{_IGNORED})(?=\{{)")
_ESCAPES = {
    **{ord(sign): f"\\{sign}" for sign in " %#$_{}"},
    **{ord("\\"): r"\backslash ", ord("^"): r"\wedge ", ord("~"): r"\sim "},
}


def _pattern(name: str) -> str:
    """A name may run into a particle, as in `#mue`, but `#muons` and `#tops` are words."""
    if name in GREEK and name.islower():
        return rf"{name}(?!s\b|ons?\b|[a-z]{{3}})"
    runs_on = not name.islower() or name.endswith("arrow") or name in ("pm", "times")
    return name if runs_on else f"{name}(?![a-z])"


_SIGN = re.compile(
    rf"#({'|'.join(map(_pattern, sorted(SIGNS, key=len, reverse=True)))})|#(?:left|right)(?=[][()|])"
)
_DIFFERENCE = re.compile(rf"(#Delta) (?=[A-Za-z](?![a-z])|#(?:{'|'.join(GREEK)}))")
"""The space of `#Delta R` only ends the name."""


def from_root(label: str) -> str:
    r"""Respell what ROOT's TLatex would typeset, with upright letters as there. The rest stays.

    >>> print(from_root("Z #rightarrow #tau#tau, t#bar{t}"))
    Z → ττ, t$\bar{\mathrm{t}}$
    >>> print(from_root("# of jets, jet #1, n_jets, $p_{T}$"))
    # of jets, jet #1, n_jets, $p_{T}$
    """
    parts: list[Span] = []
    for text, is_maths in spans(label):
        if is_maths:
            parts.append(Span(re.sub(rf"#(?=({'|'.join(_ACCENTS)})\{{)", r"\\", _signs(text)), True))
        else:
            parts += _joined(_parts(text, r"\mathrm"))
    return "".join(f"${text}$" if is_maths else text.replace("$", r"\$") for text, is_maths in parts)


def _signs(text: str) -> str:
    return _SIGN.sub(lambda match: SIGNS[match[1]] if match[1] else "", _DIFFERENCE.sub(r"\1", text))


def _joined(parts: Iterable[Span]) -> Iterator[Span]:
    """A subscript and a superscript stand above each other only within the same maths."""
    for is_maths, run in groupby((part for part in parts if part.text), lambda part: part.is_maths):
        yield Span("".join(part.text for part in run), is_maths)


def _parts(text: str, font: str) -> Iterator[Span]:
    done = 0
    for call in _CALL.finditer(text):
        name = call[0]
        if call.start() < done:
            continue
        if found := _arguments(text, call.end(), 2 if name in ("#frac", "#splitline") else 1):
            yield Span(_signs(text[done : call.start()]), False)
            arguments, done = found
            if name in _FORMS:
                is_wide = name == "#bar" and len(_signs(arguments[0])) > 1
                form = r"\overline{%s}" if is_wide else _FORMS[name]
                yield Span(form % tuple(_maths(argument, font) for argument in arguments), True)
            elif name in _FONTS:
                yield Span(_maths(arguments[0], _FONTS[name]), True)
            else:
                yield from _parts(" ".join(arguments), font)
    yield Span(_signs(text[done:]), False)


def _maths(text: str, font: str) -> str:
    parts = _joined(_parts(text, font))
    return "".join(part if is_maths else f"{font}{{{part.translate(_ESCAPES)}}}" for part, is_maths in parts)


def _arguments(text: str, start: int, count: int) -> tuple[list[str], int] | None:
    """What so many pairs of braces hold, and where they end; None if one is missing or open."""
    arguments, depth = [], 0
    for position, character in enumerate(text[start:], start):
        if not depth and character != "{":
            break
        depth += (character == "{") - (character == "}")
        if not depth:
            arguments.append(text[start + 1 : position])
            start = position + 1
            if len(arguments) == count:
                return arguments, start
    return None
