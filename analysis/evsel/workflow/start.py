"""From Snakemake's command line to a plan."""

from __future__ import annotations

import gc
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from evsel.config.yamlfile import parse_yaml
from evsel.errors import EvselError
from evsel.locking import admit_children, release_snakemake
from evsel.steps.folder import own_folder
from evsel.steps.plan import CACHE, Plan, checked_settings, make_plan
from evsel.storage import load, save
from evsel.workflow import CONFIG_VARIABLE
from evsel.workflow.terminal import exit_on_mistake, keep_quiet

_DEFAULT_CONFIG = Path("configs/default.yaml")

# glibc otherwise returns each large array to the system and faults it in again for the next one.
_ENVIRONMENT = "MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432"
_PLAN_VARIABLE = "EVSEL_PLAN"
_until_exit = ExitStack()


def start(workflow: Any) -> tuple[Plan, str]:
    """Give the plan, and the command that runs a step of it.

    Snakemake reads the rules again in each job on a batch system. There the plan is the saved one, so
    that no edit made while the job was queued can reach it.
    """
    if workflow.is_main_process:
        with exit_on_mistake():
            plan, saved = _begin(workflow)
        os.environ[_PLAN_VARIABLE] = str(saved)
        workflow.register_envvars(_PLAN_VARIABLE)
    else:
        saved = Path(os.environ[_PLAN_VARIABLE].strip('"'))  # HTCondor's plugin adds the quotes.
        plan = load(Plan, saved)
    gc.freeze()  # Collecting what Snakemake has imported would only delay its exit.
    return plan, f"{_ENVIRONMENT} {shlex.join([sys.executable, '-P', '-m', 'evsel.steps', str(saved)])}"


def _begin(workflow: Any) -> tuple[Plan, Path]:
    is_real = not workflow.output_settings.dryrun
    if is_real and _until_exit.enter_context(own_folder()):
        release_snakemake()
        admit_children(CACHE)
    path = _config_path(workflow.overwrite_configfiles or [])
    plan = make_plan(checked_settings(path, parse_overrides(workflow.config_settings.config_args)))
    saved = plan.saved
    if is_real:
        save(plan, saved)
        shutil.rmtree(plan.mistakes, ignore_errors=True)
    keep_quiet(workflow, plan)
    return plan, saved


def cancel_timers() -> None:
    """Once all jobs are done, Snakemake would still wait a second for the timer of its rate limiter."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def parse_overrides(arguments: Sequence[str] | None) -> dict[str, Any]:
    """Read `--config key=value` arguments; each value is YAML.

    >>> parse_overrides(["use=forest", "cut={criterion: purity, value: 0.9}"])
    {'use': 'forest', 'cut': {'criterion': 'purity', 'value': 0.9}}
    """
    pairs = [argument.partition("=") for argument in arguments or []]
    return {key: parse_yaml(value, f"--config {key}")[0] for key, _, value in pairs}


def _config_path(given: Sequence[Path]) -> Path:
    paths = [Path(os.environ[CONFIG_VARIABLE]), *given] if CONFIG_VARIABLE in os.environ else given
    if len(paths) > 1:
        raise EvselError("give one analysis file; change single keys with --config key=value")
    return Path(os.path.relpath(paths[0])) if paths else _DEFAULT_CONFIG
