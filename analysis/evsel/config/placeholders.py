"""The mark that `evsel init` leaves where only the user knows the value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from evsel.errors import Key, Problem

FILL_IN = "FILL_IN"

_WANTED = {
    "cross_section_pb": "the sample's cross section in pb",
    "sum_of_weights": "the sum of generator weights before any skim, or all_entries if nothing was skimmed",
    "luminosity_inv_fb": "the integrated luminosity in 1/fb",
    "generator_weight": "the branch of the generator weight, or 1 if there is none",
    "files": "the sample's files, such as mc/top_*.root",
}


def unfilled(raw: Any, key: Key = ()) -> Iterator[Problem]:
    """Each setting that is still the mark."""
    if isinstance(raw, dict | list):
        for name, value in raw.items() if isinstance(raw, dict) else enumerate(raw):
            yield from unfilled(value, (*key, name))
    elif raw == FILL_IN:
        yield Problem(key, f"replace {FILL_IN} with {_WANTED.get(str(key[-1]), 'a value')}")
