"""The signs of labels, by the names that LaTeX and ROOT give them."""

from __future__ import annotations

import unicodedata


def _name(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return name.lower() if letter.islower() else name.title()


GREEK = {_name(letter): letter for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"}
ARROWS = {"to": "→", "leftarrow": "←", "leftrightarrow": "↔", "Rightarrow": "⇒"}
COMMANDS = {
    **GREEK,
    **ARROWS,
    **{"pm": "±", "mp": "∓", "times": "×", "cdot": "⋅", "oplus": "⊕", "otimes": "⊗"},
    **{"leq": "≤", "geq": "≥", "neq": "≠", "approx": "≈", "equiv": "≡", "propto": "∝", "in": "∈"},
    **{"sum": "∑", "int": "∫", "partial": "∂", "infty": "∞", "perp": "⊥", "parallel": "∥"},
    **{"langle": "⟨", "rangle": "⟩", "hbar": "ℏ", "sim": "∼", "ell": "ℓ"},  # noqa: RUF001
}
"""Each sign that pdflatex needs as a command, by that command."""
SIGNS = {
    **COMMANDS,
    **{f"var{name}": GREEK[name] for name in ("epsilon", "phi", "theta")},
    **{"rightarrow": "→", "le": "≤", "ge": "≥", "LT": "⟨", "GT": "⟩", "upoint": "⋅"},
    **{"circ": "°", "minus": "−", "plus": "+", "prime": "'"},
}
"""Those, and their other names."""
