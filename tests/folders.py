"""Compare results folders, and interrupt the runs that write them."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

_UNSTABLE = ("provenance.json", "pipelines.skops")
"""One names its folder, and the other holds the addresses that its objects had in memory."""


def contents(folder):
    """A digest of each file, hidden ones included, under `results` in a folder."""
    results = Path(folder, "results")
    return {
        str(path.relative_to(results)): path.name in _UNSTABLE
        or hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(results.rglob("*"))
        if path.is_file()
    }


def start(config, folder, **options):
    """Start `evsel run` in a process group of its own, whose id is the process's."""
    Path(folder).mkdir(exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    return subprocess.Popen(
        [Path(sys.executable).with_name("evsel"), "run", config],
        cwd=folder,
        env=environment,
        stdout=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        **{"stderr": subprocess.PIPE} | options,
    )


def finish(config, folder):
    """Run to the end, and give the exit status and the messages."""
    with start(config, folder) as run:
        messages = run.communicate()[1]
    return run.returncode, messages
