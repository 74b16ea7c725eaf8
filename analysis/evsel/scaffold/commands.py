"""The command line of `evsel inspect`, `evsel init` and `evsel schema`."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import Any

_ROLES = ("signal", "background", "data")
_SAMPLES = (
    "FILES is a file, a folder, a pattern in quotes, or NAME=any of those. Each is one sample, except that "
    "numbered files (top_1.root, top_2.root), those of one NAME, and all data are joined."
)


def add_commands(commands: Any) -> None:
    """Add the three to the subparsers of `evsel`."""
    inspect = commands.add_parser("inspect", help="show a file's trees, collections and branches")
    inspect.add_argument("file", help="a ROOT, Parquet or CSV file")
    inspect.add_argument("--tree", help="the tree to show; omitted: the one with the events")
    inspect.add_argument("--branches", metavar="PATTERN", help="list the branches that match, such as 'Jet*'")
    inspect.set_defaults(command=_inspect)

    init = commands.add_parser("init", help="write a folder that analyses your files", epilog=_SAMPLES)
    init.add_argument("folder", nargs="?", type=Path, default=Path(), help="omitted: this folder")
    for role in _ROLES:
        init.add_argument(f"--{role}", nargs="+", action="extend", default=[], metavar="FILES")
    init.add_argument("--tree", help="the tree with the events; omitted: guessed")
    init.add_argument("--weight", metavar="EXPRESSION", help="the generator weight; omitted: guessed")
    init.add_argument(
        "--luminosity", type=_positive, metavar="INV_FB", help="the integrated luminosity, in 1/fb"
    )
    init.add_argument("--normalised", action="store_true", help="the weights are already expected counts")
    init.set_defaults(command=_init)

    schema = commands.add_parser("schema", help="print the JSON schema of an analysis file, for editors")
    schema.add_argument("--samples", action="store_true", help="that of a file of samples instead")
    schema.set_defaults(command=_schema)


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"should be a positive number, such as 59.8, but is {text!r}")


def _inspect(parsed: argparse.Namespace) -> None:
    from evsel.scaffold.inspection import inspect

    print(inspect(parsed.file, tree=parsed.tree, pattern=parsed.branches))


def _init(parsed: argparse.Namespace) -> None:
    from evsel.scaffold.folder import Wishes, write_folder

    files = {role: getattr(parsed, role) for role in _ROLES}
    wishes = Wishes(files, parsed.tree, parsed.weight, parsed.luminosity, parsed.normalised)
    print(write_folder(parsed.folder, wishes))


def _schema(parsed: argparse.Namespace) -> None:
    from evsel.config.schema import analysis_schema, samples_schema

    print(samples_schema() if parsed.samples else analysis_schema(), end="")
