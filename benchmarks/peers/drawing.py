"""Stacked plots with a ratio panel, drawn by mplhep in a pool of processes."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable
from functools import partial

import matplotlib.pyplot as plt
import mplhep
import numpy as np

from benchmarks.peers.job import Job
from benchmarks.peers.results import Histogram

Drawing = Callable[[], tuple[str, plt.Figure]]


def save_all(job: Job, drawings: list[Drawing]) -> None:
    """Save each named figure as PNG and PDF."""
    plt.switch_backend("agg")
    plt.style.use([mplhep.style.ROOT, {"font.family": "DejaVu Sans", "mathtext.fontset": "dejavusans"}])
    with multiprocessing.get_context("fork").Pool(job.cores) as pool:
        pool.map(partial(_save, job.output), drawings, chunksize=1)


def stacked(histogram: Histogram) -> tuple[str, plt.Figure]:
    """Data on the stacked prediction, with its band and their ratio."""
    figure, (main, ratio) = plt.subplots(2, sharex=True, height_ratios=[3, 1], gridspec_kw={"hspace": 0.06})
    edges, error, counts = histogram.edges, histogram.error, list(histogram.stack.values())
    total = sum(counts)
    divisor = np.where(total > 0, total, np.nan)
    band = {"fill": True, "color": "grey", "alpha": 0.4}
    mplhep.histplot(counts, edges, stack=True, histtype="fill", label=list(histogram.stack), ax=main)
    main.stairs(total + error, edges, baseline=total - error, label="Uncertainty", **band)
    relative = np.nan_to_num(error / divisor)
    ratio.stairs(1 + relative, edges, baseline=1 - relative, **band)
    if (data := histogram.data) is not None:
        points = {"histtype": "errorbar", "color": "black"}
        mplhep.histplot(data, edges, yerr=np.sqrt(data), label="Data", ax=main, **points)
        mplhep.histplot(data / divisor, edges, yerr=np.sqrt(data) / divisor, ax=ratio, **points)
    main.set(ylabel="Events", ylim=(0, 1.5 * total.max()))
    main.legend(loc="upper right", ncols=2)
    ratio.set(xlabel=histogram.name, ylabel="Data / pred.", xlim=edges[[0, -1]], ylim=(0.5, 1.5))
    return histogram.name, figure


def shapes(histogram: Histogram, signals: list[str]) -> tuple[str, plt.Figure]:
    """Signal against background, each of unit area."""
    figure, axes = plt.subplots()
    signal = sum(histogram.stack[name] for name in signals)
    for label, counts in {"Signal": signal, "Background": sum(histogram.stack.values()) - signal}.items():
        mplhep.histplot(counts / counts.sum(), histogram.edges, yerr=False, label=label, ax=axes)
    axes.set(xlabel=histogram.name, ylabel="Share of events")
    axes.legend(loc="upper right")
    return f"{histogram.name}, shapes", figure


def curves(name: str, axis: str, lines: dict[str, tuple[np.ndarray, np.ndarray]]) -> tuple[str, plt.Figure]:
    """Named lines, such as ROC curves."""
    figure, axes = plt.subplots()
    for label, (x, y) in lines.items():
        axes.plot(x, y, label=label)
    axes.set(xlabel=axis, ylabel=name)
    axes.legend(loc="upper right")
    return name, figure


def correlations(name: str, features: list[str], matrix: np.ndarray) -> tuple[str, plt.Figure]:
    """A matrix of correlations with its numbers."""
    figure, axes = plt.subplots()
    mplhep.hist2dplot(matrix, labels=matrix.round(2), cmin=-1, cmax=1, flow=None, ax=axes)
    centres = np.arange(len(features)) + 0.5
    axes.set_xticks(centres, features, rotation=90)
    axes.set_yticks(centres, features)
    return f"correlations, {name}", figure


def _save(folder: str, drawing: Drawing) -> None:
    name, figure = drawing()
    for suffix in ("png", "pdf"):
        figure.savefig(f"{folder}/{name}.{suffix}")
    plt.close(figure)
