"""Small real files and settings, run through evsel's own steps."""

import json
import os
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot

from evsel.api import analyse
from evsel.errors import EvselError
from evsel.steps.inputs import open_events
from evsel.steps.plan import checked_settings, make_plan

ROOT = Path(__file__).parent.parent
LOGISTIC = {"lr": {"model": "logistic"}}


def sample(role, *files, **more):
    """The settings of a sample; simulation is taken as normalised unless it says otherwise."""
    is_stated = role == "data" or more.keys() & {"yield", "cross_section_pb"}
    return {
        "role": role,
        "files": [str(file) for file in files],
        **({} if is_stated else {"normalised": True}),
        **more,
    }


def command(program, *arguments, folder):
    """Run `evsel` or `snakemake` as a user would."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    path = Path(sys.executable).with_name(program)
    return subprocess.run(
        [path, *map(str, arguments)], cwd=folder, env=environment, capture_output=True, text=True
    )


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "analysis.yaml"

    def tree(self, name, /, *, beside=None, **branches):
        """Write a TTree `Events`. `beside` holds other trees, as dictionaries, and histograms."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        with uproot.recreate(path) as file:
            for key, content in {"Events": branches, **(beside or {})}.items():
                if not isinstance(content, dict):
                    file[key] = content
                    continue
                arrays = {k: v if isinstance(v, ak.Array) else np.asarray(v) for k, v in content.items()}
                types = {k: v.type.content if isinstance(v, ak.Array) else v.dtype for k, v in arrays.items()}
                tree = file.mktree(key, types)
                if len(next(iter(arrays.values()))):
                    tree.extend(arrays)
        return name

    def table(self, name, /, **columns):
        """Write a Parquet file, which is quicker for millions of rows."""
        pd.DataFrame(columns).to_parquet(self.folder / name, compression=None)
        return name

    def write(self, **settings):
        self.config.write_text(json.dumps({"name": "test", "tree": "Events", **settings}, indent=1))
        return self.config

    def run(self, *, report=False, **settings):
        return analyse(self.write(**settings), report=report)

    def error(self, **settings):
        with pytest.raises(EvselError) as caught:
            self.run(**settings)
        return str(caught.value)

    def events(self):
        """The scored events of the last run."""
        return open_events(make_plan(checked_settings(self.config)), scored=True)

    def gaussians(self, seed=0, *, n_signal=2000, n_background=4000, n_data=4000):
        """Samples that `x` separates; `c` is flat in [0, 1), for regions. Data are background alone."""
        rng = np.random.default_rng(seed)
        samples = {}
        for name, role, n, centre, total in [
            ("sig", "signal", n_signal, 1.5, 100),
            ("bkg", "background", n_background, 0, n_data),
            ("data", "data", n_data, 0, None),
        ]:
            columns = {"x": rng.normal(centre, 1, n), "y": rng.normal(0, 1, n), "c": rng.random(n)}
            file = self.tree(f"{name}.root", event=np.arange(n), **columns)
            samples[name] = sample(role, file, **({"yield": total} if total else {}))
        return {"samples": samples, "features": ["x", "y"], "classifiers": LOGISTIC, "event_id": ["event"]}


def flow(result, name):
    """(events, yield) at each row of a sample's cutflow."""
    return [(row.count.n_events, row.count.value) for row in result.survey.cutflow[name]]


def count(result, name, region="signal", stage="before"):
    return getattr(result.regions[region], stage).samples[name]
