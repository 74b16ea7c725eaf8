"""Write what users read."""

import shutil
from contextlib import nullcontext

from evsel.parallel import beside
from evsel.records.result import Result
from evsel.report.gallery import draw
from evsel.report.headline import headline
from evsel.report.publish import publish
from evsel.steps.exports.contents import export_sections
from evsel.steps.plan import MODELS, PLOTS, Plan
from evsel.steps.provenance import recorded
from evsel.storage import atomically, load


def run(plan: Plan, *, cores: int) -> None:
    """Replace the results folder's content with this plan's."""
    result = load(Result, plan.result)
    has_models = cores > 1 and {"xgboost", "onnx"} & set(plan.analysis.export)
    with (
        beside(lambda: draw(result, plan.analysis, PLOTS, cores=1), cores=cores)
        if has_models
        else nullcontext()
    ):
        exports = list(export_sections(plan, result))
    # From here on the folder no longer shows any earlier plan.
    shutil.rmtree(plan.published.parent, ignore_errors=True)
    models = {name: folder / MODELS for name, folder in plan.classifiers.items()}
    calibrations = {
        name: plan.calibrated / MODELS / name for name in plan.analysis.calibrations if plan.calibrated
    }
    with recorded(plan, result, plan.results):
        publish(
            result,
            plan.analysis,
            plan.results,
            plot_cache=PLOTS,
            models=models,
            calibrations=calibrations,
            cores=cores,
            more=exports,
        )
    with atomically(plan.published) as scratch:
        scratch.write_text(
            f"{headline(result, plan.analysis)}\n\nReport: {plan.results / 'report.html'}", "utf-8"
        )
