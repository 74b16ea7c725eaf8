"""Run an analysis from Python, in this process."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evsel.config.loader import Settings
from evsel.errors import EvselError, SettingsError
from evsel.events.recipe import all_user_code
from evsel.parallel import beside
from evsel.records.result import Result
from evsel.steps.folder import own_folder
from evsel.steps.plan import CALIBRATED, checked_settings, make_plan
from evsel.storage import load


@own_folder()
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
    products = {
        "events": plan.catalogue,
        **({"calibrate": plan.calibrated / CALIBRATED} if plan.calibrated else {}),
        **({"reweight": plan.reweighted} if plan.reweighted else {}),
        "train": plan.trained,
        **({"probe": plan.probes} if plan.probes else {}),
        "survey": plan.survey,
        **({"explore": plan.explored} if plan.explorations else {}),
        "conclude": plan.result,
    }
    if not plan.classifiers:
        del products["train"]
    steps = [step for step, product in products.items() if not product.exists()]
    if "events" in steps and settings.toy_folder:
        steps.insert(0, "toys")

    def run(names: Sequence[str]) -> None:
        for step in names:
            importlib.import_module(f"evsel.steps.{step}").run(plan, cores=cores)

    try:
        if cores > 1 and {"train", "survey"} <= set(steps) and plan.analysis.blinding != "above_cut":
            steps.remove("survey")
            place = steps.index("train")
            run(steps[:place])
            with beside(lambda: run(["survey", "draw"] if report else ["survey"]), cores=cores):
                run(["train"])
            steps = steps[place + 1 :]
        run([*steps, "report"] if report else steps)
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
