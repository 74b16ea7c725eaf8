"""A HistFactory workspace as a ROOT file of histograms and a datacard for Combine."""

from __future__ import annotations

import datetime
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evsel.arrays import Floats
from evsel.records.measurement import Workspace
from evsel.storage import digest

HISTOGRAMS = "histograms.root"


@dataclass(frozen=True)
class _Process:
    name: str
    is_signal: bool
    free: str | None
    sums: Floats
    variances: Floats
    shifts: dict[str, Floats]
    """Varied minus nominal, up and down."""

    @property
    def is_positive(self) -> bool:
        """Combine needs this of every total."""
        totals = [self.sums.sum() + side.sum() for sides in self.shifts.values() for side in sides]
        return bool(min([self.sums.sum(), *totals]) > 0)

    def plus(self, other: _Process) -> _Process:
        names = self.shifts | other.shifts
        shifts = {name: np.add(self.shifts.get(name, 0), other.shifts.get(name, 0)) for name in names}
        sums, variances = self.sums + other.sums, self.variances + other.variances
        return _Process(self.name, self.is_signal, self.free, sums, variances, shifts)


def write_histograms(workspace: Workspace, edges: Mapping[str, Sequence[float]], path: Path) -> None:
    """Write `CHANNEL/data_obs`, `CHANNEL/PROCESS` and `CHANNEL/PROCESS_SYSTEMATICUp` and `Down`."""
    histograms = {}
    for observation in workspace["observations"]:
        counts = np.array(observation["data"])
        histograms[observation["name"], "data_obs"] = counts, counts
    for channel, processes in _channels(workspace)[0].items():
        for process in processes:
            histograms[channel, process.name] = process.sums, process.variances
            for name, sides in process.shifts.items():
                for side, shift in zip(("Up", "Down"), sides, strict=True):
                    histograms[channel, f"{process.name}_{name}{side}"] = (
                        process.sums + shift,
                        process.variances,
                    )
    with _reproducible_file(path, digest(workspace)) as file:
        file.update(
            {f"{channel}/{name}": _th1(edges[channel], *h) for (channel, name), h in histograms.items()}
        )


def datacard(workspace: Workspace, *, has_data: bool) -> str:
    """The datacard that reads `write_histograms`' file."""
    channels, comments = _channels(workspace)
    columns = [(channel, process) for channel, processes in channels.items() for process in processes]
    numbers: dict[str, int] = {}
    for is_signal, first, step in ((True, 0, -1), (False, 1, 1)):
        names = dict.fromkeys(process.name for _, process in columns if process.is_signal == is_signal)
        numbers |= {name: first + step * place for place, name in enumerate(names)}
    rows = [
        ["bin", "", *(channel for channel, _ in columns)],
        ["process", "", *(process.name for _, process in columns)],
        ["process", "", *(str(numbers[process.name]) for _, process in columns)],
        ["rate", "", *("-1" for _ in columns)],
    ]
    for name in dict.fromkeys(name for _, process in columns for name in process.shifts):
        rows.append([name, "shape", *("1" if name in process.shifts else "-" for _, process in columns)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table, rule = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows], "-" * 40
    bounds = {
        each["name"]: each["bounds"][0] for each in workspace["measurements"][0]["config"]["parameters"]
    }
    lines = [
        f"# data_obs is {'the data' if has_data else 'the predicted background, not the data'}.",
        *comments,
        f"imax {len(channels)}",
        "jmax *",
        "kmax *",
        rule,
        f"shapes * * {HISTOGRAMS} $CHANNEL/$PROCESS $CHANNEL/$PROCESS_$SYSTEMATIC",
        rule,
        f"bin {' '.join(channels)}",
        "observation" + " -1" * len(channels),
        rule,
        *table[:4],
        rule,
        *table[4:],
        *(
            f"{p.free} rateParam {channel} {p.name} 1 [0,{bounds[p.free][1]:g}]"
            for channel, p in columns
            if p.free
        ),
        "* autoMCStats 0 1",
    ]
    return "\n".join(lines) + "\n"


def _channels(workspace: Workspace) -> tuple[dict[str, list[_Process]], list[str]]:
    """The processes of each channel. One that is not positive joins the largest of its role."""
    strength = workspace["measurements"][0]["config"]["poi"]
    channels: dict[str, list[_Process]] = {}
    comments = []
    for channel in workspace["channels"]:
        name, processes = channel["name"], [_process(sample, strength) for sample in channel["samples"]]
        for is_signal in (True, False):
            role = sorted((p for p in processes if p.is_signal == is_signal), key=lambda p: -p.sums.sum())
            for other in (process for process in role[1:] if not process.is_positive):
                role[0] = role[0].plus(other)
                comments.append(f"# In {name}, {role[0].name} includes {other.name}, which is not positive.")
            if role and not role[0].is_positive:
                comments.append(f"# In {name}, {role[0].name} is not positive. Combine needs it to be.")
            channels.setdefault(name, []).extend([*role[:1], *(p for p in role[1:] if p.is_positive)])
    return channels, comments


def _process(sample: Mapping[str, Any], strength: str) -> _Process:
    def of(kind: str) -> dict[str, Any]:
        return {each["name"]: each["data"] for each in sample["modifiers"] if each["type"] == kind}

    sums = np.array(sample["data"])
    varied = {name: np.array([data["hi_data"], data["lo_data"]]) for name, data in of("histosys").items()}
    for name, data in of("normsys").items():
        varied[name] = varied.get(name, sums) * np.array([[data["hi"]], [data["lo"]]])
    factor = next(iter(of("normfactor")), None)
    variances = sum(map(np.square, of("staterror").values()), np.zeros(len(sums)))
    shifts = {name: sides - sums for name, sides in varied.items()}
    return _Process(
        sample["name"], factor == strength, None if factor == strength else factor, sums, variances, shifts
    )


def _th1(edges: Sequence[float], sums: Floats, variances: Floats) -> Any:
    from uproot.writing.identify import to_TAxis, to_TH1x

    bounds, total, squares = np.array(edges, float), float(sums.sum()), float(variances.sum())
    centres = (bounds[1:] + bounds[:-1]) / 2
    axis = to_TAxis("xaxis", "", len(sums), bounds[0], bounds[-1], bounds)
    moments = total, squares, float(sums @ centres), float(sums @ centres**2)
    entries = total**2 / squares if squares else 0.0
    return to_TH1x(None, "", np.r_[0, sums, 0.0], entries, *moments, np.r_[0, variances, 0.0], axis)


@contextmanager
def _reproducible_file(path: Path, identity: str) -> Iterator[Any]:
    """A new ROOT file whose bytes depend on its content alone."""
    import uproot

    # uproot stamps the time on every key, and has no option for it.
    stamp = uproot._util.datetime_to_code
    uproot._util.datetime_to_code = lambda _: stamp(datetime.datetime(2000, 1, 1))
    try:
        fixed = uuid.uuid5(uuid.NAMESPACE_OID, identity)
        with uproot.recreate(path, uuid_function=lambda: fixed) as file:
            yield file
    finally:
        uproot._util.datetime_to_code = stamp
