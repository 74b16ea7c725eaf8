"""Run an analysis from Python, in this process."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evsel.collector import collecting_rarely
from evsel.config.loader import Settings
from evsel.errors import EvselError, SettingsError
from evsel.events.recipe import all_user_code
from evsel.parallel import beside
from evsel.records.result import Result
from evsel.steps.folder import own_folder
from evsel.steps.order import beside_training, steps_between
from evsel.steps.plan import Plan, checked_settings, make_plan
from evsel.storage import load


@own_folder()
@collecting_rarely()
def analyse(
    config: str | Path, overrides: Mapping[str, Any] | None = None, *, cores: int = 1, report: bool = True
) -> Result:
    """Run the workflow's steps in order, and give the result.

    It shares the cache and the results folder with `snakemake all` in the working directory.

    Parameters
    ----------
    config
        The analysis file.
    overrides
        Settings to change, such as ``{"use": "forest"}``.
    report
        Whether to write `results/<name>/` too.
    """
    settings = checked_settings(Path(config), overrides)
    _forget_user_modules(settings)
    plan = make_plan(settings)
    try:
        _run_steps(plan, cores, report=report)
    except SettingsError as error:
        raise EvselError(plan.explain(error)) from None
    return load(Result, plan.result)


def _run_steps(plan: Plan, cores: int, *, report: bool) -> None:
    products = {step.name: step.product for step in steps_between(plan)}

    def run(*names: str) -> None:
        for name in names:
            if not (name in products and products[name].exists()):
                importlib.import_module(f"evsel.steps.{name}").run(plan, cores=cores)

    if not plan.catalogue.exists():
        run(*(["toys", "events"] if plan.settings.toy_folder else ["events"]))
    aside = [name for name in beside_training(plan, cores) if report or name != "draw"]
    for name, product in products.items():
        if name == "train" and aside and not product.exists():
            if report:  # Once, for the forked process and the report.
                importlib.import_module("evsel.report.plots.stack")
            with beside(lambda: run(*aside), cores=cores):
                run(name)
        elif name != "draw":  # The report draws what is missing.
            run(name)
    if report:
        run("report")


def _forget_user_modules(settings: Settings) -> None:
    """Otherwise an edited function or model would run in its old form, and be cached as the new one."""
    files = {str(path) for path in all_user_code(settings) if "site-packages" not in path.parts}
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in files:
            del sys.modules[name]
    importlib.invalidate_caches()
