"""A new user's first minutes: install, `evsel init` on the CMS files, and `snakemake all`."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv

from harness import ROOT

ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "PYTHONPATH", "GIT_"))
}


def run(*command, folder):
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(place):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", place, folder=ROOT)
    return next(place.glob("*.whl"))


def git_url(place):
    """A repository of the working tree, so that the test sees edits that are not committed yet."""
    shutil.copytree(ROOT / "analysis", place / "git/analysis")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, place / "git")
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Copy"]):
        run(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.org",
            *arguments,
            folder=place / "git",
        )
    return f"git+{(place / 'git').as_uri()}"


def install(source, environment):
    """Make an environment that holds this evsel, and sees the libraries of the test's but not its evsel."""
    venv.create(environment)
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(environment / "bin/python", "-m", "pip", "install", *offline, source, folder=environment)
    return packages


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_init_and_snakemake_reach_a_report(tmp_path, real_data):
    """A wheel and a git URL install the same files, so one run stands for both."""
    packages = install(git_url(tmp_path), tmp_path / "env")
    assert files_in(packages / "evsel") == files_in(install(wheel(tmp_path), tmp_path / "other") / "evsel")
    python, folder, cms = tmp_path / "env/bin/python", tmp_path / "empty", real_data / "cms_htautau_2012"
    folder.mkdir()
    assert run(python, "-c", "import evsel; print(evsel.__file__)", folder=folder).startswith(str(packages))

    files = ["--signal", f"Higgs={cms}/*HToTauTau*", "--data", *cms.glob("Run2012*")]
    files += ["--background", cms / "DYJetsToLLSkim.root", cms / "TTbarSkim.root", f"W={cms}/W?Jets*"]
    said = run(tmp_path / "env/bin/evsel", "init", *files, "--normalised", folder=folder)
    assert "Nothing is left to fill in" in said
    assert run(python, "-m", "snakemake", "all", folder=folder).endswith("results/empty/report.html\n")
    summary = json.loads((folder / "results/empty/summary.json").read_text())
    assert summary["classifiers"]["bdt"]["auc"] > 0.75
    assert summary["regions"]["signal"]["before"]["data"] is None

    run(python, "-m", "snakemake", "archive", folder=folder)
    with tarfile.open(folder / "results/empty.tar.gz") as archive:
        assert "results/empty/report.html" in archive.getnames()
