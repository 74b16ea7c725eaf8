"""Keep the learning libraries reproducible, and their messages readable."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def reproducibly() -> Iterator[list[str]]:
    """Keep the libraries to one thread, whose sums have one order, and collect their warnings as notes."""
    notes: list[str] = []
    with threadpool_limits(1, user_api="blas"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        yield notes
    notes += sorted({f"The library warned: {reason(warning.message)}" for warning in caught})


def reason(problem: Exception | str) -> str:
    """A library's message on one line, without XGBoost's time, source file and stack trace."""
    text = str(problem).partition("Stack trace:")[0]
    return " ".join(re.sub(r"\[[\d:]+\] (WARNING: )?\S+:\d+: ", "", text).split())
