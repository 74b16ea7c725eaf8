"""The bias and the coverage of the measured cross section: ``python -m benchmarks.pseudo_experiments``.

Each experiment draws new simulation, new true values of the systematics and new data, and writes them as
files. evsel's own steps then select, train, choose the cut and fit.
"""

import argparse
import contextlib
import json
import math
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from evsel.config.analysis import SIGNAL_REGION
from evsel.stats.measurement import Experiment
from evsel.steps import events as reading
from evsel.steps import train
from evsel.steps.inputs import open_events
from evsel.steps.plan import checked_settings, make_plan
from evsel.steps.tallies.cutting import set_cuts
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.templates import merged_templates

LUMINOSITY_INV_FB = 1.0
PROCESSES = {
    # cross section in pb, simulated events, mean of x, mean of y
    "signal": (0.15, 1500, 1.6, 0.6),
    "light": (3.0, 6000, 0.0, 0.0),
    "heavy": (0.3, 300, 0.7, -0.2),
}
LUMINOSITY, HEAVY_RATE, X_SHIFT = 0.03, 0.2, 0.04


def settings(bins):
    """The analysis, with the cut that is best for the cross section."""
    samples = {
        name: {
            "role": "signal" if name == "signal" else "background",
            "files": [f"{name}.parquet"],
            "cross_section_pb": cross_section,
            "sum_of_weights": "all_entries",
        }
        for name, (cross_section, *_) in PROCESSES.items()
    }
    return {
        "name": "pseudo",
        "samples": {**samples, "data": {"role": "data", "files": ["data.parquet"]}},
        "luminosity_inv_fb": LUMINOSITY_INV_FB,
        "generator_weight": "w",
        "blind": "none",
        "features": ["x", "y"],
        "classifiers": {"logistic": {"model": "logistic"}},
        "cut": {"criterion": "cross_section", "bins": bins},
        "systematics": {
            "luminosity": {"scale": LUMINOSITY},
            "heavy_rate": {"scale": HEAVY_RATE, "samples": ["heavy"]},
            "x_scale": {"up": {"x": f"x + {X_SHIFT}"}, "down": {"x": f"x - {X_SHIFT}"}},
        },
    }


def write_files(rng):
    """Simulation, of which a tenth has negative weights, and data from a world that differs from it."""
    luminosity, heavy_rate, x_shift = rng.normal(0, [LUMINOSITY, HEAVY_RATE, X_SHIFT])
    data = []
    for name, (cross_section, n_events, *centre) in PROCESSES.items():
        simulated = pd.DataFrame(rng.normal(centre, 1, (n_events, 2)), columns=["x", "y"])
        simulated.assign(w=rng.choice([-1.0, 1.0], n_events, p=[0.1, 0.9])).to_parquet(f"{name}.parquet")
        mean = (
            1000 * LUMINOSITY_INV_FB * cross_section * (1 + luminosity) * (1 + heavy_rate * (name == "heavy"))
        )
        data.append(rng.normal(np.add(centre, [x_shift, 0]), 1, (rng.poisson(max(mean, 0)), 2)))
    pd.DataFrame(np.concatenate(data), columns=["x", "y"]).to_parquet("data.parquet")


def experiment(seed, bins):
    """One measurement of the signal strength, whose true value is 1."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_files(np.random.default_rng(seed))
        Path("analysis.yaml").write_text(json.dumps(settings(bins)))
        plan = make_plan(checked_settings(Path("analysis.yaml")))
        reading.run(plan, cores=1)
        train.run(plan, cores=1)
        events = open_events(plan, scored=True)
        set_cuts(events)
        templates, _ = merged_templates(Region(events, SIGNAL_REGION, "after", "logistic"))
        fits = Experiment(templates, PROCESSES["signal"][0])
        return fits.measurement(fits.observed())


def study(n_experiments, bins=1):
    """The pulls of the cross section, and how often its 68 % interval holds the truth."""
    found = [experiment(seed, bins) for seed in range(n_experiments)]
    truth = PROCESSES["signal"][0]
    pulls = np.array(
        [(m.cross_section_pb - truth) / math.hypot(m.statistical_pb, m.systematic_pb) for m in found]
    )
    coverage = np.mean([m.interval[0] <= 1 <= m.interval[1] for m in found])
    return {
        "experiments": n_experiments,
        "mean_strength": np.mean([m.signal_strength for m in found]),
        "mean_statistical": np.mean([m.statistical for m in found]),
        "mean_systematic": np.mean([m.systematic for m in found]),
        "mean_pull": pulls.mean(),
        "mean_pull_error": pulls.std(ddof=1) / math.sqrt(n_experiments),
        "pull_width": pulls.std(ddof=1),
        "coverage": coverage,
        "coverage_error": math.sqrt(coverage * (1 - coverage) / n_experiments),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=500)
    parser.add_argument("--bins", type=int, default=1, help="score bins")
    arguments = parser.parse_args()
    for key, value in study(arguments.experiments, arguments.bins).items():
        print(f"{key:18}{value:.3g}")
