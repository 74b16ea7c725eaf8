"""A result in format 1, which every release must open and apply. Never make it anew: add the next format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import uproot

import evsel
from evsel.reuse.apply import apply

SAVED = Path(__file__).parent / "saved"

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def column(kind, values):
    return (
        pa.array(values).dictionary_encode()
        if kind == "category"
        else pa.array(values, pa.type_for_alias(kind))
    )


@pytest.fixture
def folder(tmp_path):
    """The result, with its exported events written back from their names, types and values, without evsel."""
    folder = shutil.copytree(SAVED / "format1", tmp_path / "format1")
    (folder / "exports/events").mkdir(parents=True)
    for name, columns in json.loads((SAVED / "events.json").read_text()).items():
        table = pa.table(
            {key: column(*each) for key, each in columns.items()}, metadata={"evsel format": "1"}
        )
        pyarrow.parquet.write_table(table, folder / "exports/events" / name)
    return folder


def test_it_opens(folder):
    results, data = evsel.load(folder), pd.read_csv(SAVED / "data.csv")
    assert results.summary["cutflow"]["sig"][0]["yield"] == pytest.approx(40)
    assert results.provenance.inputs["data"][0].n_entries == len(data)
    assert set(results.tables["classifiers"].classifier) == {"bdt", "lr"}
    counts = np.histogram(data.x[data.c >= 0.7], [-9, 0, 1, 9])[0]
    assert results.histograms["side/x"]["data"].values().tolist() == counts.tolist()
    events = results.events
    assert set(results.models) == {"bdt", "lr"}
    for name, models in results.models.items():
        assert models.score(events, events.fold) == pytest.approx(events[f"score_{name}"], abs=1e-6)


def test_it_gives_each_event_the_fold_and_the_decision_that_it_had(folder, tmp_path):
    events, files = evsel.load(folder).events, sorted(map(str, SAVED.glob("*.csv")))
    first, second = apply(SAVED / "analysis.yaml", files, tmp_path, results=folder)
    for applied in (first, second):
        then = events[events["sample"] == applied.samples[0]].sort_values("entry")
        now = uproot.open(applied.friend)["evsel"].arrays(library="np")
        for name in ("event", "fold", "passes"):
            assert np.array_equal(now[name], then[name])
