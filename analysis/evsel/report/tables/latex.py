"""Tables as LaTeX, with booktabs, for pdflatex."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evsel.report.labels import spans
from evsel.report.rounding import Rounded
from evsel.report.signs import COMMANDS
from evsel.report.tables.model import Named, Shown, Table

# What fits the text block of an A4 page. A wider table is set smaller, and then split into several.
_MOST_CHARACTERS = 86
_MOST_SMALL_CHARACTERS = 107
_MOST_ROWS = 44
_WRAP_AT = 36

_MATHS = {
    **{sign: f"\\{name}" for name, sign in COMMANDS.items()},
    **{"−": "-", "√": r"\surd"},
    **{mark: f"^{{{sign}}}" for mark, sign in zip("⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "+-0123456789", strict=True)},
    **{sign: sign for sign in "<>|"},
}
_TEXT = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[*`-"},  # After `\\`, or in pairs, these mean something else.
    **{sign: f"${maths}$" for sign, maths in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "…": r"\dots{}",
}
_CYRILLIC = re.compile("[\u0400-\u045f]+")


def escape(text: str) -> str:
    r"""Make text mean itself.

    >>> print(escape("n_jets < 50% & Δφ"))
    n\_jets $<$ 50\% \& $\Delta$$\phi$
    """
    escaped = "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return _CYRILLIC.sub(r"{\\fontencoding{T2A}\\selectfont \g<0>}", escaped)


def to_latex(table: Table) -> str:
    r"""Write `tabular` environments to `\input`: one, or more if one would overflow the page."""
    table = table.without_empty_columns()
    groups, titles = table.groups(), [column.title for column in table.columns]
    rows = [titles, *(row for group in groups for row in group)]
    widths = [min(max(map(_length, cells)), _WRAP_AT) + 2 for cells in zip(*rows, strict=True)]
    layouts = ["l" if column.kind == "text" else "r" for column in table.columns]
    keys = [i for i, column in enumerate(table.columns[:3]) if column.kind == "text"] or [0]
    parts = [
        _tabular(titles, page, layouts, block) for block in _blocks(widths, keys) for page in _pages(groups)
    ]
    body = "\\par\\medskip\\noindent\n".join(parts)
    if sum(widths) > _MOST_CHARACTERS:
        body = f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}%\n{body}}}\n"
    packages = r"\usepackage{booktabs}" + r" \usepackage[T2A,T1]{fontenc}" * bool(_CYRILLIC.search(body))
    return f"% {' '.join(table.caption.split())}\n% Needs {packages}\n{body}"


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if (character.isprintable() and ord(character) < 0x180) or _CYRILLIC.match(character):
        return character
    return f"{{[}}U+{ord(character):04X}]"  # pdflatex has no glyph for it, and would stop.


def _cell(cell: Shown) -> str:
    if isinstance(cell, Rounded):
        errors, power = "^{{+{up}}}_{{-{down}}}", r" \times 10^{{{exponent}}}"
        spelt = cell.spell(symmetric=r" \pm {up}", asymmetric=errors, power=power, minus="-")
        return f"${spelt}$"
    if isinstance(cell, Named):
        spelt = "".join(_maths(text) if is_maths else _spaced(text) for text, is_maths in spans(cell.label))
    else:
        spelt = escape(cell)
    return spelt if _length(cell) <= _WRAP_AT else rf"\parbox[t]{{18em}}{{\raggedright {spelt}\strut}}"


def _length(cell: Shown) -> float:
    """About how many digits wide a cell is. Unequal errors stand above each other."""
    if isinstance(cell, Named):
        bare = re.sub(r"\\[a-zA-Z]+(\{?)", lambda command: "" if command[1] else "x", cell.label)
        return len(bare.translate(dict.fromkeys(b"${}_^")))
    if isinstance(cell, str):
        return len(cell)
    text = str(replace(cell, down=cell.up))
    return len(text) - 0.4 * (text.count(".") + text.count("±"))


def _spaced(text: str) -> str:
    return " ".join(map(escape, text.split(" ")))


def _maths(text: str) -> str:
    text = re.sub(r"(?<!\\)[%&#]", r"\\\g<0>", text)
    spelt = (c if c.isascii() else f"{_MATHS[c]} " if c in _MATHS else rf"\mbox{{{escape(c)}}}" for c in text)
    return f"${''.join(spelt)}$"


def _blocks(widths: Sequence[float], keys: list[int]) -> list[list[int]]:
    """Share the columns out evenly over the fewest tables that fit the page; each repeats the `keys`."""
    rooms = range(_MOST_SMALL_CHARACTERS // 2, _MOST_SMALL_CHARACTERS + 1)
    return min((list(_filled(widths, keys, room)) for room in rooms), key=len)


def _filled(widths: Sequence[float], keys: list[int], room: int) -> Iterator[list[int]]:
    block: list[int] = []
    for index in (index for index in range(len(widths)) if index not in keys):
        if block and sum(widths[i] for i in (*keys, *block, index)) > room:
            yield sorted(keys + block)
            block = []
        block.append(index)
    yield sorted(keys + block)


def _pages(groups: list[list[list[Shown]]]) -> Iterator[list[list[list[Shown]]]]:
    page: list[list[list[Shown]]] = []
    for rows in (group[i : i + _MOST_ROWS] for group in groups for i in range(0, len(group), _MOST_ROWS)):
        if sum(map(len, page)) + len(rows) > _MOST_ROWS:
            yield page
            page = []
        page.append(rows)
    yield page


def _tabular(
    titles: Sequence[Shown], groups: list[list[list[Shown]]], layouts: list[str], block: list[int]
) -> str:
    def line(row: Sequence[Shown]) -> str:
        return " & ".join(_cell(row[index]) for index in block) + " \\\\\n"

    body = "".join("\\midrule\n" + "".join(map(line, group)) for group in groups)
    layout = "".join(layouts[index] for index in block)
    return f"\\begin{{tabular}}{{{layout}}}\n\\toprule\n{line(titles)}{body}\\bottomrule\n\\end{{tabular}}\n"
