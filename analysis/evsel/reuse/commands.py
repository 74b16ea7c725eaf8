"""The arguments of `evsel apply` and `evsel diff`. Their code is imported only when they run."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Any

_MOST_LINES = 20


def add_commands(commands: Any) -> None:
    """Add both to the subparsers of the `evsel` command."""
    apply = commands.add_parser("apply", help="write the score and the decision for every entry of files")
    apply.add_argument("config", type=Path, help="the analysis file")
    apply.add_argument("files", nargs="+", help="event files; those that no sample has count as data")
    apply.add_argument("--out", type=Path, default=Path("applied"), help="the folder to write to (applied)")
    apply.add_argument("--sample", help="the sample whose definitions and folds the files get")
    apply.add_argument("--selected", choices=["root", "parquet"], help="also write the selected events")
    apply.add_argument("--branches", nargs="+", default=["*"], help="those that they keep, such as 'Jet_*'")
    apply.add_argument("--results", type=Path, help="the results folder (results/<name>)")
    apply.add_argument("--config", nargs="+", dest="overrides", metavar="KEY=VALUE", help="as in the run")
    apply.add_argument("--cores", type=int, default=os.cpu_count() or 1, help="how many to use (all)")
    apply.set_defaults(command=_apply)
    diff = commands.add_parser("diff", help="show how two results differ; the status is 1 if they do")
    diff.add_argument("first", type=Path, help="a results folder")
    diff.add_argument("second", type=Path, help="another")
    diff.add_argument("--tolerance", type=float, default=0, help="the relative change that counts as none")
    diff.add_argument("--all", action="store_true", help=f"list more than {_MOST_LINES} of each kind")
    diff.set_defaults(command=_diff)


def _apply(parsed: argparse.Namespace) -> None:
    from evsel.reuse.apply import apply
    from evsel.workflow.start import parse_overrides

    options = {name: getattr(parsed, name) for name in ("sample", "selected", "branches", "results")}
    overrides, cores = parse_overrides(parsed.overrides), max(parsed.cores, 1)
    print(
        *apply(parsed.config, parsed.files, parsed.out, overrides=overrides, cores=cores, **options), sep="\n"
    )


def _diff(parsed: argparse.Namespace) -> None:
    from evsel.reuse.diff import compare, describe
    from evsel.reuse.results import Results

    found = compare(Results(parsed.first), Results(parsed.second), tolerance=abs(parsed.tolerance))
    print(describe(found, None if parsed.all else _MOST_LINES))
    if any(each for heading, each in found.items() if heading != "Versions"):
        raise SystemExit(1)
