"""The text of an expression to its syntax tree."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from evsel.errors import EvselError

MAX_LENGTH = 10_000
MAX_DEPTH = 100

_GRAMMAR = r"""
?start: either | either "?" start ":" start -> choice | either _IF either _ELSE start -> conditional
?either: both (_OR both)*
?both: denial (_AND denial)*
?denial: _NOT denial -> denied | comparison
?comparison: bit_or (COMPARE bit_or)*
!?bit_or: bit_and | bit_or "|" bit_and -> binary
!?bit_and: shift | bit_and "&" shift -> binary
!?shift: total | shift ("<<" | ">>") total -> binary
!?total: product | total ("+" | "-") product -> binary
!?product: unary | product ("*" | "/" | "//" | "%") unary -> binary
!?unary: power | ("-" | "+" | "!" | "~") unary -> prefix
!?power: atom | atom ("**" | "^") unary -> binary
?atom: NUMBER -> number
     | STRING -> string
     | NAME -> name
     | QUOTED -> quoted
     | "(" start ")" -> group
     | NAME "(" (start ("," start)*)? ")" -> call
     | atom "." (NAME | QUOTED) -> field
     | atom "[" start "]" -> index
     | atom "[" [NUMBER] ":" [NUMBER] "]" -> slice
_OR.2: /or\b|\|\|/
_AND.2: /and\b|&&/
_NOT.2: /not\b/
_IF.2: /if\b/
_ELSE.2: /else\b/
COMPARE: /<=|>=|==|!=|<(?!<)|>(?!>)/
NAME: /[^\W\d]\w*(::\w+)*\$?/
QUOTED: /`[^`]+`/
STRING: /"[^"]*"|'[^']*'/
NUMBER: /0[xX][0-9a-fA-F]+|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?f?/
%ignore /\s+/
"""
_HINTS = {
    "=": "write == to compare",
    "≥": "write >=",
    "≤": "write <=",
    "−": "write a plain -",
    "|": "write abs(x) for an absolute value",
    ",": "write decimals with a point, and join conditions with 'and'",
    "in": "write x == 11 or x == 13",
    "AND": "write 'and'",
    "OR": "write 'or'",
}


class ExpressionError(EvselError):
    """An expression that cannot be read, or that makes no sense for these events."""


@dataclass(frozen=True)
class Syntax:
    """A piece of an expression, with the text that it was written as."""

    kind: str
    """number, string, name, quoted, call, field, index, slice, or operator."""
    value: Any
    parts: tuple[Syntax, ...]
    text: str


@functools.cache
def parse(text: str) -> Syntax:
    """Parse Python's or ROOT's spelling of an expression.

    >>> [part.text for part in parse("nJet >= 2 && 20 < m < 140").parts]
    ['nJet >= 2', '20 < m < 140']
    """
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"an expression may have {MAX_LENGTH:,} characters; split it with 'define'")
    try:
        return _Builder(text).build(_parser().parse(text), 0)
    except UnexpectedInput as error:
        raise ExpressionError(_explain(error, text)) from None


@functools.cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True, maybe_placeholders=True)


def _explain(error: UnexpectedInput, text: str) -> str:
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        return f"{text!r} ends too early; close each bracket and finish the last operation"
    found = error.char if isinstance(error, UnexpectedCharacters) else str(getattr(error, "token", ""))
    hint = _HINTS.get(
        found, "check the operators and brackets, and put an unusual branch name in back quotes"
    )
    if found == "(" and re.search(r"\.\w+\s*$", text[: error.pos_in_stream][-100:]):
        hint = "there are no modules or methods; write count(jets), abs(x) or delta_r(a, b)"
    return f"unexpected {found!r} at character {(error.pos_in_stream or 0) + 1} of {text!r}; {hint}"


class _Builder:
    def __init__(self, text: str) -> None:
        self.text = text

    def build(self, tree: Tree[Token], depth: int) -> Syntax:
        if depth > MAX_DEPTH:
            raise ExpressionError(f"an expression may nest {MAX_DEPTH} operations; split it with 'define'")
        kind, text = str(tree.data), self.text[tree.meta.start_pos : tree.meta.end_pos]
        words = [str(child) for child in tree.children if isinstance(child, Token)]
        parts = tuple(self.build(child, depth + 1) for child in tree.children if isinstance(child, Tree))
        match kind:
            case "group":
                return Syntax(parts[0].kind, parts[0].value, parts[0].parts, text)
            case "number":
                return Syntax(kind, _number(words[0]), (), text)
            case "string" | "quoted":
                return Syntax(kind, words[0][1:-1], (), text)
            case "name" | "call" | "field":
                return Syntax(kind, words[0].strip("`"), parts, text)
            case "slice":
                ends = tuple(None if end is None else _number(str(end)) for end in tree.children[1:])
                if any(isinstance(end, float) for end in ends):
                    raise ExpressionError(f"the ends of the slice {text!r} must be whole numbers")
                return Syntax(kind, ends, parts, text)
            case "conditional":
                return Syntax("call", "where", (parts[1], parts[0], parts[2]), text)
            case "choice":
                return Syntax("call", "where", parts, text)
            case "index":
                return Syntax(kind, None, parts, text)
            case "comparison":
                _refuse_ambiguity(tree, text)
                return _chain(words, parts, text)
            case "prefix":
                return Syntax(
                    "operator", {"-": "neg", "+": "pos", "!": "not"}.get(words[0], "~"), parts, text
                )
            case "binary":
                return Syntax("operator", words[0], parts, text)
        return Syntax("operator", {"either": "or", "both": "and", "denied": "not"}[kind], parts, text)


def _number(text: str) -> int | float:
    if not (text.isdigit() or text[:2] in ("0x", "0X")):
        return float(text.removesuffix("f"))
    if len(text) > 20 or (value := int(text, 10 if text.isdigit() else 16)) >= 2**64:
        raise ExpressionError(f"the integer {text:.30} needs more than 64 bits; write it as in 1e20")
    return value


def _chain(operators: list[str], parts: tuple[Syntax, ...], text: str) -> Syntax:
    if operators[1:] and not any(set(operators) <= alike for alike in ({"<", "<="}, {">", ">="}, {"=="})):
        raise ExpressionError(
            f"the chain {text!r} is ambiguous; join its comparisons with 'and', or use brackets"
        )
    links = tuple(
        Syntax("operator", operator, parts[i : i + 2], text) for i, operator in enumerate(operators)
    )
    return links[0] if len(links) == 1 else Syntax("operator", "and", links, text)


def _refuse_ambiguity(comparison: Tree[Token], text: str) -> None:
    """Python and C++ bind these differently, so either reading would surprise someone."""
    for side in comparison.children:
        if not isinstance(side, Tree):
            continue
        if side.data == "binary" and (sign := side.children[1]) in ("&", "|"):
            joined = re.sub(r"\s*\|+\s*", " or ", re.sub(r"\s*&+\s*", " and ", text))
            raise ExpressionError(
                f"{text!r} mixes {sign} with a comparison; write {joined!r} to join "
                f"conditions, or use brackets, as in (flags {sign} 4) != 0, to test bits"
            )
        if side.data == "prefix" and side.children[0] in ("!", "~"):
            raise ExpressionError(f"{text!r} is ambiguous; use brackets, as in {side.children[0]}(a > b)")
