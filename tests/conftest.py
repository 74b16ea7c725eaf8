import os
from pathlib import Path

import pytest

from harness import Study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """An empty folder to write files and settings to, and to run them in."""
    monkeypatch.chdir(tmp_path)
    return Study(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public files."""
    folder = Path(os.environ.get("EVSEL_DATA", "no folder"))
    if not folder.is_dir():
        pytest.skip("EVSEL_DATA names no folder")
    return folder.resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With EVSEL_REQUIRE_DATA set, a test that is skipped for lack of data fails."""
    report = yield
    if report.skipped and os.environ.get("EVSEL_REQUIRE_DATA") and "EVSEL_DATA" in str(report.longrepr):
        report.outcome = "failed"
    return report
