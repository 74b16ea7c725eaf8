"""Draw the survey's plots, while the classifiers train."""

from evsel.records.result import Survey
from evsel.report.gallery import draw
from evsel.steps.plan import PLOTS, Plan
from evsel.storage import load, save


def run(plan: Plan, *, cores: int) -> None:
    """Fill the cache of plots."""
    draw(load(Survey, plan.survey), plan.analysis, PLOTS, cores=cores)
    save(plan.survey, plan.drawn)
