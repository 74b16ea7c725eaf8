"""Read the input files into event tables."""

from evsel.events.catalogue import build_catalogue
from evsel.events.reading import Reader
from evsel.steps.plan import TABLES, Plan
from evsel.storage import save


def run(plan: Plan, *, cores: int) -> None:
    """Make the tables that are missing, and write their catalogue."""
    catalogue = build_catalogue(plan.analysis, Reader(plan.settings, TABLES).read(cores=cores), TABLES)
    save(catalogue, plan.catalogue)
