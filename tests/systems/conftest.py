"""Daemons and mounts, for the checks that `tests/systems/run` starts."""

import os
import subprocess
import time

import pytest


class Machine:
    def __init__(self, logs):
        self.logs, self.daemons, self.mounts = logs, [], []

    def mount(self, folder, size="64m"):
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size},mode=755", "tmpfs", folder], check=True)
        self.mounts.append(folder)

    def start(self, *command, until):
        log = self.logs / f"{command[0]}.log"
        with log.open("a") as stream:
            daemon = subprocess.Popen(command, stdout=stream, stderr=stream)
        self.daemons.append(daemon)
        deadline = time.monotonic() + 60
        while subprocess.run(until, shell=True, capture_output=True).returncode:
            assert daemon.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.3)
        return daemon


@pytest.fixture
def machine(tmp_path_factory):
    if not os.environ.get("EVSEL_ISOLATED"):
        pytest.fail("start these checks with tests/systems/run, which keeps the daemons off the network")
    machine = Machine(tmp_path_factory.mktemp("daemons"))
    yield machine
    for daemon in machine.daemons:
        daemon.kill()
        daemon.wait()
    for folder in machine.mounts:
        subprocess.run(["umount", "--lazy", folder], check=True)
