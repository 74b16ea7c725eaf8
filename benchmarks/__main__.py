"""Time evsel against its peers, and print a Markdown table. Progress goes to standard error."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from benchmarks import table
from benchmarks.bench import Bench
from benchmarks.cases import STANDARD, WIDE
from benchmarks.measures import MEASURES
from benchmarks.running import REPOSITORY, BenchmarkError


def main() -> int:
    """Run the chosen rows. The status is 1 if a command failed or a peer disagreed."""
    options = _parse()
    available = sorted(os.sched_getaffinity(0))[: options.cores]
    os.sched_setaffinity(0, available)  # Inherited, so that no library can take more cores than the others.
    bench = Bench(
        work=options.work,
        scale=options.scale,
        cores=len(available),
        all_interfaces=not options.quick,
        root_python=options.root_python,
        coffea_python=options.coffea_python,
    )
    if options.generate:
        for case in dict.fromkeys(WIDE.get(name, STANDARD) for name in options.rows):
            case.scaled(bench.scale).prepare(bench.work, bench.cores)
        return 0
    try:
        bench.warm_up()
    except BenchmarkError as error:
        sys.exit(str(error))
    print(table.heading(bench.scale))
    for name in options.rows:
        _print_rows(name, bench)
    for problem in bench.problems:
        print(f"FAILED {problem}", file=sys.stderr)
    return 1 if bench.problems else 0


def _print_rows(name: str, bench: Bench) -> None:
    row = None
    try:
        for row in MEASURES[name](bench):
            print(row.markdown(), flush=True)
    except BenchmarkError as error:
        bench.problems.append(f"{name}: {error}")
    else:
        if row is None:
            print(f"skipped {name}: see --help for what it needs", file=sys.stderr)


def _parse() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).absolute()  # Resolving the link of an interpreter would leave its environment.

    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help=f"of {', '.join(MEASURES)}; default: all. cms needs $EVSEL_DATA")
    add("--scale", type=float, default=1.0, help="multiplies the number of generated events")
    add("--work", type=absolute, default=REPOSITORY / "data" / "benchmark", help="for inputs and runs")
    add("--cores", type=int, default=2, help="default: 2")
    add("--quick", action="store_true", help="only through `snakemake`, not `evsel run` and `analyse()` too")
    add(
        "--root-python",
        type=absolute,
        help="an interpreter with ROOT and a compiler; without it, no ROOT rows",
    )
    add("--coffea-python", type=absolute, help="an interpreter with coffea; without it, no coffea rows")
    add("--generate", action="store_true", help="only write the inputs of these rows")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(MEASURES):
        parser.error(f"no row {', '.join(sorted(unknown))}; choose from {', '.join(MEASURES)}")
    if options.scale <= 0 or options.cores <= 0:
        parser.error("--scale and --cores must be positive")
    for python in (options.root_python, options.coffea_python):
        if python and not python.is_file():
            parser.error(f"no interpreter {python}")
    options.rows = options.rows or list(MEASURES)
    return options


if __name__ == "__main__":
    sys.exit(main())
