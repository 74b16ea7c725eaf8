"""Write what users read."""

import shutil

from evsel.parallel import beside
from evsel.records.result import Result, Survey
from evsel.report.gallery import draw, warm_up
from evsel.report.headline import headline
from evsel.report.publish import publish
from evsel.report.sections.model import Section
from evsel.steps.exports.contents import export_sections
from evsel.steps.plan import MODELS, PLOTS, Plan
from evsel.steps.provenance import recorded
from evsel.steps.running import run_logged
from evsel.storage import atomically, load


def run(plan: Plan, *, cores: int) -> None:
    """Replace the results folder's content with this plan's."""
    if not plan.result.exists():
        _conclude(plan, cores)
    result = load(Result, plan.result)
    exports = _exports(plan, result, cores)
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


def _conclude(plan: Plan, cores: int) -> None:
    """On one machine `conclude` is no job of its own, so that matplotlib can start meanwhile."""
    with beside(lambda: run_logged(plan, "conclude", cores=cores), cores=cores):
        if cores > 1:
            warm_up(load(Survey, plan.survey), plan.analysis)


def _exports(plan: Plan, result: Result, cores: int) -> list[Section]:
    """Exporting models takes one core about as long as drawing takes another."""
    if cores == 1 or not {"xgboost", "onnx"} & set(plan.analysis.export):
        return list(export_sections(plan, result))
    with beside(lambda: draw(result, plan.analysis, PLOTS, cores=1), cores=cores):
        return list(export_sections(plan, result))
