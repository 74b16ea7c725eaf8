"""Reading from a real XRootD server, by its own protocol and by HTTP."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from harness import command, flow, sample

ANALYSE = """
import sys
from evsel.api import analyse
from evsel.errors import EvselError
try:
    analyse("analysis.yaml", cores=2, report=False)
except EvselError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def served(machine, monkeypatch):
    """The exported folder, and a function that starts the server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with tempfile.TemporaryDirectory() as name:
        place = Path(name)
        (place / "data").mkdir()
        shutil.chown(place, "xrootd")
        (place / "settings").write_text(
            f"all.export / r/o\noss.localroot {place}/data\nall.adminpath {place}\nall.pidpath {place}\n"
            "xrd.protocol XrdHttp:1094 libXrdHttp.so\n"
        )
        start = ["xrootd", "-R", "xrootd", "-c", place / "settings", "-l", place / "log"]
        yield place / "data", lambda: machine.start(*start, until="ss -ltn | grep :1094")


@pytest.mark.parametrize("base", ["root://127.0.0.1:1094/", "http://127.0.0.1:1094"])
def test_urls_give_the_local_summary_and_a_change_is_noticed(study, served, base):
    folder, start = served
    start()
    settings = study.gaussians(n_background=100_000) | {"plots": {"formats": "png"}}
    summary = study.folder / "results/test/summary.json"
    study.run(**settings, report=True)
    local = json.loads(summary.read_text())
    for name, each in settings["samples"].items():
        shutil.copy(f"{name}.root", folder)
        Path(f"{name}.txt").write_text(f"{base}/{name}.root\n")
        each["files"] = [f"{name}.txt"]
    run = command("evsel", "run", study.write(**settings), folder=study.folder)
    assert run.returncode == 0 and "Selecting" in run.stderr, run.stderr
    assert json.loads(summary.read_text()) == local

    study.gaussians(n_data=4001)
    shutil.copy("data.root", folder)
    assert flow(study.run(samples={"data": settings["samples"]["data"]}), "data") == [(4001, 4001)]
    shutil.copy(study.table("a.parquet", x=np.arange(500_000.0)), folder)
    assert flow(study.run(samples={"d": sample("data", f"{base}/a.parquet")}), "d")[0][0] == 500_000
    assert f"{base}/absent.root: " in study.error(samples={"d": sample("data", f"{base}/absent.root")})


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize("base", ["root://127.0.0.1:1094/", "http://127.0.0.1:1094"])
def test_server_stopped_in_mid_read(study, served, base, how):
    folder, start = served
    server, x = start(), np.random.default_rng(0).random(50_000)
    for number in range(40):
        shutil.move(study.tree(f"{number}.root", x=x), folder)
    urls = [f"{base}/{number}.root" for number in range(40)]
    study.write(samples={"d": sample("data", *urls)}, preselection={"c": "x > 0.5"}, chunk_size=2000)
    with subprocess.Popen([sys.executable, "-c", ANALYSE], stderr=subprocess.PIPE, text=True) as run:
        while not list(Path(".evsel/tables").glob("*.arrow")) and run.poll() is None:
            time.sleep(0.005)
        server.send_signal(how)
        stopped = time.monotonic()
        message = run.communicate()[1]
    print(f"\nfailed after {time.monotonic() - stopped:.0f} s: {message}")
    assert time.monotonic() - stopped < 75
    assert run.returncode and "Traceback" not in message and any(url in message for url in urls)
    server.kill()
    server.wait()
    start()
    subprocess.run([sys.executable, "-c", ANALYSE], check=True)
    (catalogue,) = Path(".evsel/records").glob("catalogue-*")
    files = json.loads(catalogue.read_text())["samples"]["d"]["files"]
    assert [file["n_events"] for file in files] == 40 * [[50_000, (x > 0.5).sum()]]
