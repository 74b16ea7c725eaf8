"""Run an analysis from Python, in this process."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from evsel.config.loader import Settings
from evsel.errors import EvselError, SettingsError
from evsel.events.recipe import all_user_code
from evsel.parallel import beside
from evsel.records.result import Result
from evsel.report.gallery import collecting_rarely
from evsel.steps.folder import own_folder
from evsel.steps.order import beside_training, steps_between
from evsel.steps.plan import checked_settings, make_plan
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
    steps = [step.name for step in steps_between(plan) if not step.product.exists()]
    if not plan.catalogue.exists():
        steps[:0] = ["toys", "events"] if settings.toy_folder else ["events"]
    aside = [name for name in beside_training(plan, cores) if name in steps] if "train" in steps else []
    # Unless it runs beside the training, the report draws all.
    steps = [name for name in steps if name not in (*aside, "draw")] + ["report"] * report
    aside = [name for name in aside if report or name != "draw"]

    if "draw" in aside:
        importlib.import_module("evsel.report.plots.stack")  # Once, for the forked process and the report.

    def run(*names: str) -> None:
        for step in names:
            importlib.import_module(f"evsel.steps.{step}").run(plan, cores=cores)

    try:
        for name in steps:
            with beside(lambda: run(*aside), cores=cores) if name == "train" and aside else nullcontext():
                run(name)
    except SettingsError as error:
        raise EvselError(plan.explain(error)) from None
    return load(Result, plan.result)


def _forget_user_modules(settings: Settings) -> None:
    """Otherwise an edited function or model would run in its old form, and be cached as the new one."""
    files = {str(path) for path in all_user_code(settings) if "site-packages" not in path.parts}
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in files:
            del sys.modules[name]
    importlib.invalidate_caches()
