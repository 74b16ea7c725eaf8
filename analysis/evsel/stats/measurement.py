"""The signal strength from a count of events."""

from __future__ import annotations

import math
from collections.abc import Iterable

from evsel.records.selection import Measurement
from evsel.stats.merit import Counts


def measure(
    n_data: int, counts: Counts, shifts: Iterable[tuple[float, float, float]], cross_section_pb: float | None
) -> Measurement | None:
    """mu = (N - B)/S; None unless S is positive.

    The statistical error is sqrt(N)/S, with N at least 1. The systematic one holds the statistics of
    the prediction and, for each (share, dS, dB) of `shifts`, share x ((mu dS + dB)/S)^2. Both are
    Gaussian, so they need N above about ten.
    """
    s = float(counts.signal)
    if s <= 0:
        return None
    strength = (n_data - float(counts.background)) / s
    variance = counts.background_variance + counts.guard + strength**2 * counts.signal_variance
    variance += sum(
        share * (strength * d_signal + d_background) ** 2 for share, d_signal, d_background in shifts
    )
    numbers = (strength, math.sqrt(max(n_data, 1)) / s, math.sqrt(variance) / s)
    return Measurement(
        *numbers, *(number * cross_section_pb if cross_section_pb else None for number in numbers)
    )
