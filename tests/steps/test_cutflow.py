"""Errors of the cutflow where events have several candidates, against sums by event with pandas."""

import numpy as np
import pandas as pd
import pytest

from harness import sample

CUTS = {"loose": "x > 0.3", "best": "rank == 0"}


def candidates(seed=0, n_events=60):
    rng = np.random.default_rng(seed)
    event = np.repeat(np.arange(n_events), rng.integers(1, 6, n_events))
    rows = pd.DataFrame({"run": event // 7, "event": event % 7, "x": rng.random(len(event))})
    return rows.assign(rank=rows.groupby(event).cumcount(), w=rng.normal(1, 1, len(event)))


def by_event(rows):
    """The error at each row of the cutflow."""
    stages = [rows, rows.query(CUTS["loose"]), rows.query(" and ".join(CUTS.values()))]
    return [np.linalg.norm(each.groupby(["run", "event"]).w.sum()) for each in stages]


def errors(study, samples, **more):
    settings = {"event_id": ["run", "event"], "preselection": CUTS, "generator_weight": "w"} | more
    flows = study.run(samples=samples, **settings).survey.cutflow
    return {name: [row.count.error for row in rows] for name, rows in flows.items()}


def test_every_row_has_the_error_of_its_events_whatever_the_chunks(study):
    rows = candidates()
    samples = {
        "mc": sample("background", study.tree("mc.root", **rows), where="x < 0.9"),
        "other": sample("background", study.tree("other.root", **rows), replaces="mc"),
        "data": sample("data", study.tree("data.root", **rows)),
    }
    found = errors(study, samples)
    assert found["mc"] == pytest.approx(by_event(rows.query("x < 0.9")))
    assert found["other"] == pytest.approx(by_event(rows))
    assert found["data"] == pytest.approx(by_event(rows.assign(w=1)))
    for size in (1, 7):
        # One more variable has the files read again.
        assert errors(study, samples, chunk_size=size, variables={f"x + {size}": {}}) == found


def test_small_files_that_are_read_together_keep_their_own_events(study):
    parts = [candidates(seed, 1) for seed in range(12)]
    files = [study.tree(f"{number}.root", **rows) for number, rows in enumerate(parts)]
    found = errors(study, {"mc": sample("background", *files)})
    assert found["mc"] == pytest.approx(np.linalg.norm([by_event(rows) for rows in parts], axis=0))


def test_copies_of_data_events_add_no_error(study):
    rows = candidates().assign(w=1)
    files = study.tree("a.root", **rows.query("run < 6")), study.tree("b.root", **rows.query("run > 2"))
    assert errors(study, {"data": sample("data", *files)})["data"] == pytest.approx(by_event(rows))


def test_scattered_candidates_of_simulation_leave_only_the_last_error(study):
    rows = candidates().sort_values("rank")
    samples = {
        "mc": sample("background", study.tree("mc.root", **rows)),
        "data": sample("data", study.tree("data.root", **rows)),
    }
    found = errors(study, samples, preselection={"loose": CUTS["loose"]})
    assert found["mc"] == [None, pytest.approx(by_event(rows)[1])]
    assert found["data"] == pytest.approx(by_event(rows.assign(w=1))[:2])


def test_a_reweighting_and_a_trial_leave_the_errors_known(study):
    rows = candidates(n_events=1500).assign(w=2.0)
    samples = {
        "mc": sample("background", study.tree("mc.root", **rows)),
        "data": sample("data", study.tree("data.root", **rows.assign(x=rows.x**0.5))),
    }
    settings = {
        "preselection": {"loose": CUTS["loose"]},
        "regions": {"cr": "true"},
        "reweight": {"x": {"region": "cr", "samples": ["mc"], "variables": ["x"]}},
    }
    assert errors(study, samples, **settings)["mc"] == pytest.approx(by_event(rows)[:2])
    expected = np.array(by_event(rows[:1000])[:2]) * len(rows) / 1000
    assert errors(study, {"mc": samples["mc"]}, max_events=1000)["mc"][:2] == pytest.approx(expected)


def test_efficiency_where_the_rows_of_an_event_cancel(study):
    # Each event weighs 3 - 2; half of them pass with one row, and the others with none.
    event, is_first = np.arange(200) // 2, np.arange(200) % 2 == 0
    file = study.tree("mc.root", event=event, w=np.where(is_first, 3.0, -2.0), x=is_first & (event < 20))
    result = study.run(
        samples={"mc": sample("background", file)},
        event_id="event",
        generator_weight="w",
        preselection={"x": "x"},
    )
    found = result.survey.cutflow["mc"][1].efficiency
    assert found.value == pytest.approx(60 / 100)
    # The sum over the events of (passed - 0.6 all)^2 is 20 x 2.4^2 + 80 x 0.6^2 = 12^2.
    assert found.low < 0.6 - 0.12 and found.high > 0.6 + 0.12
