"""Templates as a HistFactory workspace."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from evsel.arrays import Floats
from evsel.records.measurement import Workspace
from evsel.stats.templates import Channel, Templates

STRENGTH = "mu"
_NEGLIGIBLE = 1e-9
_WIDEST_PULL = 20.0
Json = dict[str, Any]


class Keys:
    """The names in the workspace, which ROOT and Combine accept too.

    RooFit has one name space, so all differ.
    """

    def __init__(self, templates: Templates) -> None:
        self._taken = {STRENGTH, "r", "lumi", "data_obs"}
        self.processes = self._claim(templates.processes)
        self.nuisances = self._claim(templates.nuisances)
        self.channels = self._claim(channel.name for channel in templates.channels)
        free = [name for name in templates.processes if name in templates.free]
        self.free = dict(zip(free, self._claim(f"norm_{name}" for name in free), strict=True))
        self.background_statistics = self._claim(f"staterror_{key}" for key in self.channels)
        self.signal_statistics = self._claim(f"staterror_signal_{key}" for key in self.channels)

    def _claim(self, names: Iterable[str]) -> list[str]:
        keys = []
        for name in names:
            stem = "_".join(re.findall("[A-Za-z0-9]+", name))[:80]
            stem = stem if stem[:1].isalpha() else f"x{stem}"
            candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            keys.append(next(key for key in candidates if key not in self._taken))
            self._taken.add(keys[-1])
        return keys


def model_channels(templates: Templates, keys: Keys) -> list[Json]:
    """The `channels` of the workspace."""
    return [
        {"name": key, "samples": list(_samples(templates, keys, number))}
        for number, key in enumerate(keys.channels)
    ]


def workspace(templates: Templates, keys: Keys, channels: list[Json], largest_strength: float) -> Workspace:
    """A whole workspace. Without data, it holds the background in their place.

    The signal strength is bounded by 0, as pyhf's limits need; no other bound should ever be reached.
    """
    counts = [
        channel.data if templates.has_data else np.maximum(templates.background(channel)[0], 0)
        for channel in templates.channels
    ]
    bounds = {STRENGTH: [0.0, largest_strength]}
    for channel in channels:
        for sample in channel["samples"]:
            for modifier in sample["modifiers"]:
                if modifier["type"] in ("normsys", "histosys"):
                    bounds[modifier["name"]] = [-_WIDEST_PULL, _WIDEST_PULL]
                elif modifier["name"] in keys.free.values():
                    room = 10 * float(sum(map(np.sum, counts))) / (abs(sum(sample["data"])) or 1)
                    bounds[modifier["name"]] = [0.0, max(10.0, room)]
    parameters = [{"name": name, "bounds": [ends]} for name, ends in bounds.items()]
    return {
        "version": "1.0.0",
        "channels": channels,
        "observations": [
            {"name": key, "data": values.tolist()} for key, values in zip(keys.channels, counts, strict=True)
        ],
        "measurements": [{"name": "signal_strength", "config": {"poi": STRENGTH, "parameters": parameters}}],
    }


def _samples(templates: Templates, keys: Keys, number: int) -> Iterator[Json]:
    channel, is_signal = templates.channels[number], templates.is_signal
    # The guard belongs to the sum of the backgrounds, so any one of them can carry it.
    largest = max(np.flatnonzero(~is_signal), key=lambda index: channel.sums[index].sum())
    background, variance = templates.background(channel)
    for index, process in enumerate(templates.processes):
        sums, errors = channel.sums[index], channel.variances[index] + templates.guard * (index == largest)
        modifiers = list(_systematics(channel, index, keys))
        if factor := STRENGTH if is_signal[index] else keys.free.get(process):
            modifiers.append({"name": factor, "type": "normfactor", "data": None})
        name = (keys.signal_statistics if is_signal[index] else keys.background_statistics)[number]
        if is_signal[index] or (background > 0).all():
            modifiers.append({"name": name, "type": "staterror", "data": np.sqrt(errors).tolist()})
        elif index == largest:
            # After merging this is the only bin. A staterror is relative, so it would be lost here.
            error = np.sqrt(variance + templates.guard)
            modifiers.append(_histosys(name, sums + error, sums - error))
        if index == largest or errors.any() or channel.shifts[:, :, index].any() or sums.any():
            yield {"name": keys.processes[index], "data": sums.tolist(), "modifiers": modifiers}


def _systematics(channel: Channel, index: int, keys: Keys) -> Iterator[Json]:
    """A factor and a change of shape where all totals are positive; else only a change of each bin."""
    sums = channel.sums[index]
    tolerance = _NEGLIGIBLE * np.abs(sums).sum()
    for key, shifts in zip(keys.nuisances, channel.shifts[:, :, index], strict=True):
        if np.abs(shifts).max() <= tolerance:
            continue
        varied = sums + shifts
        if min(sums.sum(), *varied.sum(axis=1)) > tolerance:
            factors = varied.sum(axis=1) / sums.sum()
            varied /= factors[:, None]
            yield {"name": key, "type": "normsys", "data": {"hi": float(factors[0]), "lo": float(factors[1])}}
        if np.abs(varied - sums).max() > tolerance:
            yield _histosys(key, *varied)


def _histosys(key: str, up: Floats, down: Floats) -> Json:
    return {"name": key, "type": "histosys", "data": {"hi_data": up.tolist(), "lo_data": down.tolist()}}
