"""The members of an envelope, as factors on each event's weight."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.errors import Key, SettingsError, blaming
from evsel.expressions.frame import Frame
from evsel.expressions.graph import Node
from evsel.expressions.syntax import ExpressionError

_LARGEST_FACTOR = 1e30


def member_factors(
    frame: Frame, node: Node, key: Key, indices: Sequence[int], entries: Callable[[Integers], Integers]
) -> Iterator[tuple[int, Floats]]:
    """Each index, and that item of each event's list."""
    assert node.space is not None
    with blaming(key, ExpressionError):
        offsets, items = frame.value(node.space).offsets, frame.value(node).floats()
    lengths = np.diff(offsets)
    if (short := lengths <= max(indices)).any():
        message = (
            f"has {lengths[short][0]} item(s) at entry {entries(frame.rows[short])[0]}, so there is no index "
            f"{max(indices)}; indices count from 0, and 'samples' says which samples are touched"
        )
        raise SettingsError.at(key, message)
    for index in indices:
        factors = items[offsets[:-1] + index]
        if (invalid := ~(np.abs(factors) < _LARGEST_FACTOR)).any():
            message = (
                f"item {index} is {factors[invalid][0]} at entry {entries(frame.rows[invalid])[0]}; it must "
                "be finite: use fill(x, 1) or clip(x, low, high)"
            )
            raise SettingsError.at(key, message)
        yield index, factors
