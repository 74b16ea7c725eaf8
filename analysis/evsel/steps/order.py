"""The steps of a plan and what each waits for. Snakemake's rules and `analyse` are both made from these."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evsel.steps.plan import CALIBRATED, REWEIGHTED, Plan


@dataclass(frozen=True)
class Step:
    """A module of `evsel.steps`, whose `run` makes the product."""

    name: str
    message: str
    needs: list[Path]
    product: Path
    most_cores: int | None = None
    """None if it can use all."""


def steps_between(plan: Plan) -> Iterator[Step]:
    """What lies between the catalogue of events and the report, each step after those that it needs."""
    ready = plan.catalogue
    if plan.calibrated:
        yield Step("calibrate", "Calibrating", [ready], ready := plan.calibrated / CALIBRATED)
    if plan.reweighted:
        yield Step(
            "reweight", "Reweighting simulation to data", [ready], ready := plan.reweighted / REWEIGHTED
        )
    trained = [plan.trained] if plan.classifiers else []
    if trained:
        yield Step("train", "Training and scoring", [ready], plan.trained)
    if plan.probes:
        yield Step("probe", "Checking the classifiers", trained, plan.probes)
    scored = trained if plan.analysis.blinding == "above_cut" else []
    yield Step("survey", "Filling histograms", [ready, *scored], plan.survey, 1)
    yield Step("draw", "Drawing", [plan.survey], plan.drawn)
    explored = [plan.explored] if plan.explorations else []
    if explored:
        scored = trained if plan.explores_scores else []
        yield Step("explore", "Exploring", [ready, *scored], plan.explored, len(plan.explorations))
    needs = [plan.survey, *explored, *trained, *filter(None, [plan.probes])]
    yield Step("conclude", "Choosing and validating the cut", needs, plan.result, 2)


def beside_training(plan: Plan, cores: int) -> list[str]:
    """The steps that, on one machine, fill the time that the training leaves idle."""
    is_possible = plan.classifiers and cores > 1 and plan.analysis.blinding != "above_cut"
    return ["survey", "draw"] if is_possible else []
