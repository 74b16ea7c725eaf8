"""The rows of the benchmark: what is run against what."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from benchmarks import cases, features
from benchmarks.bench import UPROOT, Bench
from benchmarks.cases import STANDARD, WIDE, Case, read_yaml, write_yaml
from benchmarks.running import REPOSITORY, Evsel, run_peer, snakemake_start_up
from benchmarks.table import Row


def standard(bench: Bench) -> Iterator[Row]:
    """The standard analysis against uproot and XGBoost."""
    evsel, job, cold, _ = bench.standard
    peer = run_peer("uproot_xgboost", job)
    yield bench.against(f"standard analysis, against {UPROOT}", cold, peer, share=bench.scale)
    yield from bench.other_interfaces(evsel, peer)


def root(bench: Bench) -> Iterator[Row]:
    """The standard analysis against RDataFrame and TMVA."""
    if bench.root_python:
        _, job, cold, _ = bench.standard
        peer = bench.run_root(job)
        yield bench.against("standard analysis, against RDataFrame + TMVA", cold, peer, share=bench.scale)


def rerun(bench: Bench) -> Iterator[Row]:
    """The standard analysis again with nothing changed, and with another `cut:`."""
    evsel, _, cold, _ = bench.standard
    evsel.make("all")
    start_up = snakemake_start_up(bench.work / "runs" / "trivial")
    yield Row("nothing changed, against Snakemake's start-up", evsel.make("all"), start_up)
    write_yaml(read_yaml(evsel.config) | {"cut": {"criterion": "cross_section"}}, evsel.config)
    yield Row("a changed `cut:`, against the cold run", evsel.make("all"), cold.seconds)


def selection(bench: Bench) -> Iterator[Row]:
    """The standard selection alone, against each peer and against bare decompression."""
    _, _, cold, _ = bench.standard
    evsel, job = bench.set_up(replace(STANDARD, title="standard selection"))
    job = replace(job, select_only=True)
    command, step = evsel.make("events"), _selecting(evsel)
    peers = {"uproot + awkward": partial(run_peer, "uproot_xgboost")}
    if bench.root_python:
        peers["RDataFrame"] = bench.run_root
    if bench.coffea_python:
        peers["coffea"] = partial(run_peer, "coffea_selection", python=bench.coffea_python)
    for name, run in peers.items():
        peer = run(job)
        bench.check(f"selection, against {name}", cold, peer)
        yield Row(f"selection step, against {name}", step, peer.outcome.seconds["select"])
        yield Row(f"selection as a whole command, against {name}", command, peer.seconds)
    floor = run_peer("decompression", job).outcome.seconds["select"]
    yield Row("selection step, against bare decompression", step, floor, "libdeflate on the needed baskets")


def scaling(bench: Bench) -> Iterator[Row]:
    """Time and memory of the standard analysis, against those of a tenth of its events."""
    _, _, cold, memory = bench.standard
    evsel, _ = bench.set_up(STANDARD, bench.scale / 10)
    tenth = evsel.run()
    note = f"{cold.seconds / tenth.seconds:.1f} times as long"
    yield Row("all events, against a tenth", cold.seconds, tenth.seconds, note)
    for step, peak in evsel.steps("peak_mb").items():
        yield Row(f"peak memory of `{step}`, against a tenth of the events", memory[step], peak, unit="MB")


def learning(_: Bench) -> Iterator[Row]:
    """The tree scorer and the forest, against their libraries."""
    from benchmarks.learning import measure  # Imports the learners, which no other row needs in this process.

    for row in measure():
        yield Row(row["measure"], row["evsel_s"], row["peer_s"], row["note"])


def cms(bench: Bench) -> Iterator[Row]:
    """The small real analysis, where start-up and drawing dominate."""
    config = REPOSITORY / "configs" / "cms_htautau.yaml"
    if job := cases.real_job(config, bench.work / "runs" / "cms", bench.cores):
        evsel, job = bench.cold(config, job)
        title = f"CMS H → ττ, against {UPROOT}"
        cold, peer = evsel.run(), run_peer("htautau", job)
        yield bench.against(title, cold, peer, share=0.01)
        yield from bench.other_interfaces(evsel, peer)


def wide(case: Case, bench: Bench) -> Iterator[Row]:
    """A generated input of another shape, against uproot and XGBoost."""
    evsel, job = bench.set_up(case)
    peer = run_peer("uproot_xgboost", job)
    if not case.select_only:
        share = bench.scale * case.inputs.n_events / STANDARD.inputs.n_events
        yield bench.against(f"{case.title}, against {UPROOT}", evsel.run(), peer, share=share)
        yield from bench.other_interfaces(evsel, peer)
        return
    seconds = evsel.make("events")
    step = _selecting(evsel)
    note = f"the steps alone: {step:.1f} s and {peer.outcome.seconds['select']:.1f} s"
    yield Row(f"{case.title}: selection, against uproot + awkward", seconds, peer.seconds, note)
    bench.check(case.title, evsel.run(), peer)


MEASURES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    **{measure.__name__: measure for measure in (standard, rerun, selection, scaling, root, learning, cms)},
    **{name: partial(wide, case) for name, case in WIDE.items()},
    **{name: partial(features.measure, name) for name in features.FEATURES},
    "commands": features.commands,
}


def _selecting(evsel: Evsel) -> float:
    """The time of the selection step without its imports, as the peers time theirs."""
    return evsel.steps("seconds")["events"] - evsel.steps("import_seconds")["events"]
