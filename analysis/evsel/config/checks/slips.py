"""Settings that would run, but give numbers that nobody meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.errors import Problem

SENTINELS = (-99, -999, -1000, -9999, -99999, -999999)
"""The values by which ntuples commonly mean absent."""
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def find_slips(analysis: Analysis) -> list[Problem]:
    """Each slip once, even if several samples show it."""
    return list(dict.fromkeys([*_repeated_weights(analysis), *_constant_branches(analysis)]))


def _repeated_weights(analysis: Analysis) -> Iterator[Problem]:
    for name, sample in analysis.samples.items():
        if not sample.is_simulated:
            continue
        seen = {analysis.generator_weight_of(name): "generator_weight"}
        for weight, (key, text) in analysis.weights_of(name).items():
            if text in seen and not _NUMBER.fullmatch(text):
                message = f"{text!r} is already applied as {seen[text]!r}, and would count twice; remove one"
                yield Problem(key, message)
            seen.setdefault(text, weight)


def _constant_branches(analysis: Analysis) -> Iterator[Problem]:
    """A define or a weight may be set to any number, and a branch be switched off with 0 or 1."""
    blocks = [block for sample in analysis.samples for block in analysis.blocks_of(sample).values()]
    named = {name for block in blocks for name in (*block.define, *block.weights)}
    for name, systematic in analysis.systematics.items():
        for side, substitutes in (("up", systematic.up), ("down", systematic.down)):
            for target, text in (substitutes or {}).items():
                if target not in named and _NUMBER.fullmatch(text) and float(text) not in (0, 1):
                    message = f"would set every value to {text}; to scale them, write {target} * {text}"
                    yield Problem(("systematics", name, side, target), message)
