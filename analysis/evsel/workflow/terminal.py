"""What the terminal shows of a run: each step, a user's mistake, and the headline."""

from __future__ import annotations

import logging
import sys
from typing import Any

from evsel.steps.plan import Plan
from evsel.storage import load


def keep_quiet(workflow: Any, plan: Plan) -> None:
    """Replace Snakemake's job logs on the terminal with one line for each step.

    Its log file still has everything, and `--verbose`, `--printshellcmds` and a dry run are left alone.
    """
    output = workflow.output_settings
    if output.verbose or output.printshellcmds or output.dryrun:
        return
    for handler in workflow.logger_manager.logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.filters.insert(0, _Terse(plan, announces=not output.quiet))


def show_headline(plan: Plan) -> None:
    """Print the main numbers and the report's path, if the report is that of this plan."""
    if plan.published.exists():
        print(f"\n{plan.published.read_text('utf-8')}", flush=True)


def show_mistakes(plan: Plan) -> None:
    """Print what the failed steps found; only once if several found the same."""
    for message in dict.fromkeys(load(str, path) for path in sorted(plan.mistakes.glob("[!.]*"))):
        print(message, file=sys.stderr, flush=True)


class _Terse(logging.Filter):
    def __init__(self, plan: Plan, *, announces: bool) -> None:
        super().__init__()
        self.plan, self.announces = plan, announces

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            # After a user's mistake, Snakemake's account of the failed job adds nothing.
            return not self.plan.mistakes.exists()
        if getattr(record, "event", None) == "job_info":
            if self.announces and (text := getattr(record, "rule_msg", None)):
                print(f"{text} ...", file=sys.stderr, flush=True)
        elif message.startswith("Nothing to be done"):
            print("Nothing has changed.", file=sys.stderr, flush=True)
            show_headline(self.plan)
        return False
