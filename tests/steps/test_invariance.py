import json
import shutil

import numpy as np
import pytest

from harness import command, sample

MODELS = {model: {"model": model} for model in ("logistic", "forest", "boosting")}


@pytest.fixture
def settings(study):
    rng = np.random.default_rng(0)
    for name, centre in (("s1", 1), ("s2", 1), ("b1", 0), ("b2", 0), ("b3", 0), ("d1", 0), ("d2", 0)):
        weight = rng.exponential(1, 1500) * rng.choice([1, -1], 1500, p=[0.8, 0.2])
        study.tree(
            f"{name}.root",
            x=rng.normal(centre, 1, 1500),
            y=rng.normal(0, 1, 1500),
            c=rng.random(1500),
            w=weight,
        )
    return {
        "samples": {
            "s": sample("signal", "s1.root", "s2.root"),
            "b": sample("background", "b1.root", "b2.root", "b3.root"),
            "d": sample("data", "d1.root", "d2.root"),
        },
        "generator_weight": "w",
        "preselection": {"first": "y > -2", "second": "x > -1"},
        "regions": {"signal": "c < 0.7", "cr": "c >= 0.7"},
        "features": ["x", "y"],
        "classifiers": MODELS,
        "systematics": {"shift": {"up": {"x": "x + 0.1"}}},
        "plots": {"formats": "png"},
    }


def test_scale_of_the_weights_changes_no_score(study, settings):
    scores = []
    for scale in (1, 1e-3, 2e5):
        study.run(**settings, weights={"scale": scale})
        view = study.events().together(["s", "b", "d"], "cr")
        scores.append([view.score(name).tolist() for name in MODELS])
    assert scores[0] == scores[1] == scores[2]


def test_chunks_file_order_cores_and_folder_change_no_number(study, settings):
    study.run(**settings, report=True)
    other = study.folder / "elsewhere"
    other.mkdir()
    for number, path in enumerate(sorted(study.folder.glob("*.root"), reverse=True)):
        shutil.copy(path, other / f"{path.name[0]}{number}.root")
    for name, each in settings["samples"].items():
        each["files"] = f"{name}*.root"
    shutil.copy(study.write(**settings, chunk_size=333), other)
    run = command("evsel", "run", "analysis.yaml", "--cores", 2, folder=other)
    assert run.returncode == 0, run.stderr
    first, second = (
        json.loads((folder / "results/test/summary.json").read_text()) for folder in (study.folder, other)
    )
    assert first == second
