"""Twenty kills, a disk that fills at each step, and two runs at once, against an undisturbed run."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from folders import contents, finish, start


@pytest.fixture
def calm(study):
    """Runs the analysis undisturbed in the folder `calm`, and gives the seconds that it took."""
    settings = study.gaussians() | {"features": ["x"], "plots": {"formats": "png"}}
    finish(study.write(**settings), "compiling")
    began = time.monotonic()
    assert finish(study.config, "calm")[0] == 0
    return time.monotonic() - began


def run_or_kill(config, folder, moment, kill):
    """The seconds that the run took, or None if it was killed."""
    began = time.monotonic()
    with Path("log").open("w") as log, start(config, folder, stderr=log) as run:
        try:
            assert run.wait(moment) == 0
        except subprocess.TimeoutExpired:
            kill(run.pid, signal.SIGKILL)
    return None if run.returncode else time.monotonic() - began


def test_twenty_kills(study, calm):
    """One at a random moment of each twentieth of the run. Every third spares the running steps."""
    rng, seconds = random.Random(1), calm
    for number in range(20):
        folder, share = f"killed{number}", (number + rng.random()) / 20
        # A run that ends before its moment was not killed. It is made again, by the time that it took.
        while took := run_or_kill(
            study.config, folder, share * seconds, os.killpg if number % 3 else os.kill
        ):
            seconds = min(took, 0.95 * seconds)
            shutil.rmtree(folder)
        print(f"killed at {share * seconds:4.1f} s:", *Path("log").read_text().splitlines()[-1:])
        status, messages = finish(study.config, folder)
        assert status == 0, messages
        assert contents(folder) == contents("calm")
        assert not list(Path(folder, ".evsel").rglob(".*"))


def test_full_disk(study, calm, machine):
    """The disk grows a little after each failure, so that one write after another meets its end."""
    Path("disk").mkdir()
    machine.mount(study.folder / "disk", "16k")
    n_failures = 0
    for kilobytes in (16, 64, 128, 256, 400, 550, 700, 850, 1000, 1200, 1500, 2000, 64_000):
        subprocess.run(["mount", "-o", f"remount,size={kilobytes}k", "disk"], check=True)
        status, messages = finish(study.config, "disk")
        print(kilobytes, "kB:", messages.splitlines()[-2:])
        if status == 0:
            break
        n_failures += 1
        # Snakemake may first mention the record that it could not finish in the run before.
        lines = (line for line in messages.splitlines() if not line.startswith("Ignore corrupted"))
        said = [line for line in lines if not line.endswith(" ...")]
        assert said and all("No space left on device; make room" in line for line in said), messages
    assert n_failures > 3
    assert contents("disk") == contents("calm")


def test_two_runs_at_once(study, calm):
    other = shutil.copy(study.config, study.folder / "other.yaml")
    other.write_text(other.read_text().replace('"yield": 100', '"yield": 50'))
    with start(other, "both") as first:
        first.stderr.readline()
        status, messages = finish(study.config, "both")
        first.communicate()
    assert status == first.returncode == 0 and "Another run" in messages
    assert contents("both") == contents("calm")
