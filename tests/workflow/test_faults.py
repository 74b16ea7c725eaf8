"""Kills, a lack of space, and two runs at once. The long versions are in `tests/systems`."""

import gc
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest

from evsel.api import analyse
from evsel.errors import EvselError
from evsel.parallel import in_processes
from folders import contents, finish, start
from harness import count, flow, sample

HOLDER = """
import os, time
from pathlib import Path
from evsel.locking import as_step, only_run
from evsel.parallel import in_processes
with {}(Path(".evsel")):
    in_processes(lambda _: (os.write(1, b"working\\n"), time.sleep(600)), [1, 2], cores=2)
"""


@pytest.fixture
def config(study):
    file = study.tree("a.root", x=np.arange(20_000.0))
    return study.write(samples={"d": sample("data", file)}, preselection={"c": "x >= 5000"})


def test_killed_run_is_finished_by_the_same_command_and_inputs_are_untouched(study, config):
    before = Path("a.root").read_bytes(), Path("a.root").stat().st_ctime_ns
    analyse(config)
    with start(config, "killed") as run:
        next(line for line in run.stderr if line.startswith("Filling"))
        os.killpg(run.pid, signal.SIGKILL)
    assert list(Path("killed/.snakemake/locks").iterdir())
    half_written = Path("killed/results/test", "." + "0" * 32, "table.csv")
    half_written.parent.mkdir(parents=True)
    half_written.touch()
    status, messages = finish(config, "killed")
    assert status == 0 and "Selecting" not in messages
    assert contents("killed") == contents(".")
    assert (Path("a.root").read_bytes(), Path("a.root").stat().st_ctime_ns) == before


@pytest.mark.parametrize(("lock", "says"), [("only_run", "Another run"), ("as_step", "interrupted run")])
def test_second_run_waits_until_the_first_is_killed(config, capsys, lock, says):
    """Only the parent is killed; its workers hold the lock too, and must end by themselves."""
    script = [sys.executable, "-c", HOLDER.format(lock)]
    with ThreadPoolExecutor() as pool, subprocess.Popen(script, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        second = pool.submit(analyse, config, report=False)
        is_waiting = wait([second], timeout=1).not_done and not Path(".evsel/tables").exists()
        first.kill()
        assert is_waiting
        assert count(second.result(timeout=120), "d").n_events == 15_000
    assert says in capsys.readouterr().err


def test_lack_of_space_is_a_plain_message_and_leaves_nothing_half_written(config):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    limited = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, {usual[1]}))"
    script = f"{limited}; from evsel.cli import main; main(['run', 'analysis.yaml'])"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    (message,) = [line for line in run.stderr.splitlines() if not line.endswith(" ...")]
    assert run.returncode and "make room and run the same command again" in message
    assert not list(Path(".evsel/tables").iterdir())
    assert count(analyse(config, report=False), "d").n_events == 15_000


def test_worker_that_is_killed_is_a_plain_message():
    with pytest.raises(EvselError, match="lack of memory"):
        in_processes(lambda _: os.kill(os.getpid(), signal.SIGKILL), [1, 2], cores=2)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_more_files_than_may_be_open_at_once(study):
    files = [study.tree(f"{number}.root", x=np.arange(3) + number) for number in range(400)]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 250, limits[1]))  # noqa: PTH208
    gc.disable()  # A step collects hardly more often.
    try:
        result = study.run(samples={"d": sample("data", *files)}, preselection={"c": "x >= 2"})
    finally:
        gc.enable()
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert flow(result, "d") == [(1200, 1200), (1197, 1197)]
