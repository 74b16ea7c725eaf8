"""The `evsel` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from evsel import __version__
from evsel.collector import collecting_rarely
from evsel.errors import USER_ERROR_STATUS, EvselError
from evsel.reuse import commands as reuse
from evsel.scaffold import commands as scaffold
from evsel.workflow import CONFIG_VARIABLE, snakemake_options


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    parsed = parser().parse_args(arguments)
    try:
        parsed.command(parsed)
    except EvselError as error:
        print(error, file=sys.stderr)
        return USER_ERROR_STATUS
    return 0


def parser() -> argparse.ArgumentParser:
    """The command line of every command."""
    top = argparse.ArgumentParser(prog="evsel", description="Event selection for particle physics.")
    top.add_argument("--version", action="version", version=f"evsel {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser("run", help="run an analysis; results go to results/ in this folder")
    run.add_argument("config", type=Path, help="the analysis file")
    run.add_argument(
        "options", nargs=argparse.REMAINDER, help="for Snakemake, such as --cores 4 or --config use=forest"
    )
    run.set_defaults(command=_run)
    check = commands.add_parser("check", help="check the settings, files and expressions, reading no events")
    check.add_argument("config", type=Path, help="the analysis file")
    check.set_defaults(command=_check)
    reuse.add_commands(commands)
    scaffold.add_commands(commands)
    return top


def _run(parsed: argparse.Namespace) -> None:
    os.environ[CONFIG_VARIABLE] = str(parsed.config.absolute())
    with collecting_rarely():
        from snakemake import cli

        cli.main(snakemake_options(parsed.options))


def _check(parsed: argparse.Namespace) -> None:
    from evsel.config.loader import load_settings
    from evsel.config.paths import is_url
    from evsel.steps.check import find_problems

    settings = load_settings(parsed.config)
    if problems := find_problems(settings, cores=os.cpu_count() or 1):
        raise EvselError(settings.origins.explain(problems))
    paths = {path for paths in settings.files.values() for path in paths}
    n_opened = sum(is_url(path) or Path(path).exists() for path in paths)
    later = (
        f"; {len(paths) - n_opened} toy files will be checked once generated" if n_opened < len(paths) else ""
    )
    print(
        f"{parsed.config}: no problems in {len(settings.analysis.samples)} "
        f"samples and {n_opened} files{later}"
    )
