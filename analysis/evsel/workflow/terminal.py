"""What the terminal shows of a run: each step, a user's mistake, and the headline."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evsel.errors import USER_ERROR_STATUS, EvselError
from evsel.steps.plan import Plan
from evsel.storage import DiskFullError, load, plain_when_full

_MOST_MISTAKES = 10


@contextmanager
def exit_on_mistake() -> Iterator[None]:
    """Print a user's mistake and exit. Snakemake would wrap any exception, SystemExit too, in a traceback."""
    try:
        with plain_when_full():
            yield
    except EvselError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(USER_ERROR_STATUS)


def keep_quiet(workflow: Any, plan: Plan) -> None:
    """Replace Snakemake's job logs on the terminal with one line for each step.

    Its log file still has everything, and `--verbose`, `--printshellcmds` and a dry run are left alone.
    """
    output = workflow.output_settings
    if output.verbose or output.printshellcmds or output.dryrun:
        return
    logging.raiseExceptions = False  # On a full disk, each line for the log file would show a traceback.
    for handler in workflow.logger_manager.logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.filters.insert(0, _Terse(plan, announces=not output.quiet))


def show_headline(plan: Plan) -> None:
    """Print the main numbers and the report's path, if the report is that of this plan."""
    if plan.published.exists():
        print(f"\n{plan.published.read_text('utf-8')}", flush=True)


def show_mistakes(plan: Plan) -> None:
    """Print what the failed steps found; only once if several found the same."""
    messages = list(dict.fromkeys(load(str, path) for path in _mistakes(plan)))
    for message in messages[:_MOST_MISTAKES]:
        print(message, file=sys.stderr, flush=True)
    if more := messages[_MOST_MISTAKES:]:
        print(f"and {len(more)} more in {plan.mistakes}", file=sys.stderr, flush=True)


def _mistakes(plan: Plan) -> list[Path]:
    return sorted(plan.mistakes.glob("[!.]*"))


class _Terse(logging.Filter):
    def __init__(self, plan: Plan, *, announces: bool) -> None:
        super().__init__()
        self.plan, self.announces, self.is_full = plan, announces, False

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            # On a full disk Snakemake may stop before it calls `show_mistakes`.
            if not self.is_full and (full := DiskFullError.shown_by(message)):
                print(full, file=sys.stderr, flush=True)
                self.is_full = True
            # After a user's mistake, Snakemake's account of the failed job adds nothing.
            return not (self.is_full or _mistakes(self.plan))
        if getattr(record, "event", None) == "job_info":
            rule = getattr(record, "rule_name", "all")
            if self.announces and rule != "all":
                text = getattr(record, "rule_msg", None) or f"Running {rule}"
                print(f"{text} ...", file=sys.stderr, flush=True)
        elif message.startswith("Nothing to be done"):
            print("Nothing has changed.", file=sys.stderr, flush=True)
            show_headline(self.plan)
        return False
