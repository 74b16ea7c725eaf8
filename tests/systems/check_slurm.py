"""The shipped SLURM profile, on a real SLURM of one node."""

import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from evsel.workflow import PROFILES
from harness import ROOT, command, sample

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={state}/munge.socket
StateSaveLocation={state}
SlurmdSpoolDir={state}/spool
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
MinJobAge=86400
# The node claims what the profile asks for, so that the profile runs as it is shipped.
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture
def slurm(machine):
    # The plugin clears SLURM_CONF, so the settings must be at their default path.
    state = Path("/etc/slurm")
    machine.mount(state)
    (state / "slurm.conf").write_text(SETTINGS.format(host=socket.gethostname().split(".")[0], state=state))
    subprocess.run(["mungekey", "--keyfile", state / "munge.key"], check=True)
    files = [f"--{name}-file={state}/munge.{name}" for name in ("key", "pid", "seed", "log")]
    place = f"--socket={state}/munge.socket"
    machine.start("munged", "--foreground", place, *files, until=f"munge -n {place}")
    machine.start("slurmctld", "-D", until="scontrol ping | grep UP")
    machine.start("slurmd", "-D", until="sinfo -h -o %t | grep -x idle")


def jobs():
    """The rule, state, cores, memory and time limit of each job so far."""
    listed = subprocess.check_output(
        ["squeue", "-h", "-t", "all", "-S", "i", "-o", "%k %T %C %m %l"], text=True
    )
    return [(rule.split("_")[1], *rest) for rule, *rest in map(str.split, listed.splitlines())]


def test_slurm_gives_the_local_summary_despite_an_edit_and_a_cancelled_job(study, slurm):
    rng, settings = np.random.default_rng(1), study.gaussians()
    for name, n in [("large", 900_000), *[(f"small{i}", 3000) for i in range(4)]]:
        columns = {"x": rng.normal(0, 1, n), "y": rng.normal(0, 1, n), "c": rng.random(n)}
        study.tree(f"mc/{name}.root", event=rng.integers(2**62, size=n), **columns)
    settings["samples"]["bkg"] = sample("background", "mc/*.root", **{"yield": 4000})
    settings |= {"regions": {"signal": "c < 0.5", "cr": "c >= 0.5"}, "preselection": {"central": "y > 1"}}
    settings |= {"classifiers": {"bdt": {"model": "boosting", "params": {"n_estimators": 30}}}}
    config = study.write(**settings)
    local, cluster = study.folder / "local", study.folder / "cluster"
    for folder in (local, cluster):
        shutil.copytree(PROFILES, folder / "profiles")
        shutil.copy(ROOT / "Snakefile", folder)
    options = ["all", "--configfile", config]
    assert command("snakemake", *options, folder=local).returncode == 0

    # 15 MB splits the large file in two. The rest suits a cluster without accounting, and saves waiting.
    profile = cluster / "profiles/slurm/config.yaml"
    profile.write_text(profile.read_text().replace("batch_mb: 4000", "batch_mb: 15"))
    small = "--slurm-status-command squeue --slurm-no-account "
    small += "--slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 3"
    start = [sys.executable, "-m", "snakemake", *options, "--workflow-profile", "slurm", *small.split()]
    with subprocess.Popen(start, cwd=cluster, stderr=subprocess.PIPE, text=True) as run:
        while not jobs() and run.poll() is None:
            time.sleep(0.2)
        subprocess.run(["scancel", "1"], check=True)
        study.write(**settings | {"preselection": {"edited": "no_such_branch > 0"}})
        log = run.communicate()[1]
    print(log, *jobs(), sep="\n")
    assert run.returncode == 0
    for name in ("summary.json", *[f"tables/{p.name}" for p in local.glob("results/test/tables/*")]):
        assert (cluster / "results/test" / name).read_text() == (local / "results/test" / name).read_text()
    reads = [job[1:] for job in jobs() if job[0] == "read"]
    assert [state for state, *_ in reads] == ["CANCELLED"] + 5 * ["COMPLETED"]
    assert ("train", "COMPLETED", "8", "16000M", "4:00:00") in jobs()

    study.write(**settings)
    assert "Nothing has changed" in command("snakemake", *options, folder=cluster).stderr
