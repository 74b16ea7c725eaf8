"""The CPU time of each method of `explore` at its default subsample: ``python -m benchmarks.exploring``."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from evsel.api import analyse
from evsel.config.methods import METHODS
from evsel.toys.writing import write_classes

FEATURES = [f"x{number}" for number in range(8)]
PROCESSES = ["a", "b", "c"]


def write_analysis(n_events: int) -> Path:
    """Three overlapping processes with unequal weights, and long tails in half of the features."""
    rng = np.random.default_rng(1)
    process = rng.choice(len(PROCESSES), n_events, p=[0.6, 0.3, 0.1])
    x = rng.normal(rng.normal(0, 1.5, (len(FEATURES), len(PROCESSES)))[:, process]).astype(np.float32)
    x[::2] = np.exp(x[::2] / 2)
    branches = dict(zip(FEATURES, x, strict=True)) | {"w": rng.uniform(0.5, 1.5, n_events)}
    write_classes(Path(), PROCESSES, process, branches, identity="exploring")
    samples = {
        name: {"role": "background", "files": f"{name}.root", "normalised": True} for name in PROCESSES
    }
    config = Path("analysis.yaml")
    config.write_text(
        json.dumps({"name": "x", "samples": samples, "event_id": "event", "generator_weight": "w"})
    )
    return config


def main() -> None:
    """Print a Markdown table. The events are selected, and scikit-learn is imported, before any timing."""
    installed = [name for name in METHODS if name != "umap" or importlib.util.find_spec("umap")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=installed)
    parser.add_argument("--events", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        config = write_analysis(options.events)
        analyse(
            config, {"explore": {"features": FEATURES, "methods": {"pca": {"max_events": 10}}}}, report=False
        )
        print("| method | events fitted | CPU seconds |\n| --- | ---: | ---: |")
        for name in options.methods:
            start = time.process_time()
            result = analyse(config, {"explore": {"features": FEATURES, "methods": name}}, report=False)
            seconds = time.process_time() - start
            print(f"| `{name}` | {result.explorations[name].n_fitted:,} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
