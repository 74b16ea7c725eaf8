"""Labels, spelt as matplotlib spells them: `$...$` is maths, and `\\$` is a dollar sign."""

from __future__ import annotations

import re
from typing import NamedTuple

_DOLLAR = re.compile(r"(?<!\\)\$")


class Span(NamedTuple):
    """A stretch of a label, without the dollar signs around it."""

    text: str
    is_maths: bool


def literal(text: str) -> str:
    r"""Make a label that shows `text` as it is, on one line.

    >>> print(literal("Sum$(a) / Sum$(b)"))
    Sum\$(a) / Sum\$(b)
    """
    return " ".join(text.split()).replace("$", r"\$")


def _balanced(label: str) -> str:
    """Dollar signs that do not pair up are text."""
    label = " ".join(label.split())
    return _DOLLAR.sub(r"\\$", label) if len(_DOLLAR.findall(label)) % 2 else label


def spans(label: str) -> list[Span]:
    """Split a label into text and maths.

    >>> spans("$p_T$ of jet")
    [Span(text='p_T', is_maths=True), Span(text=' of jet', is_maths=False)]
    """
    return [
        Span(part, True) if index % 2 else Span(part.replace(r"\$", "$"), False)
        for index, part in enumerate(_DOLLAR.split(_balanced(label)))
        if part.strip() or (part and not index % 2)
    ]


def words(label: str) -> list[str]:
    """Split a label at the spaces outside its maths.

    >>> words("high $p_T > 20$ jets")
    ['high', '$p_T > 20$', 'jets']
    """
    return re.findall(r"(?:\\\$|\$(?:\\\$|[^$])*\$|\S)+", _balanced(label))


def shortened(name: str, most: int = 60) -> str:
    """Drop the middle of a name that no axis has room for."""
    return name if len(name) <= most else f"{name[: most * 2 // 3]}…{name[-(most // 3) :]}"
