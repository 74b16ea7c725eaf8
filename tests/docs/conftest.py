import pytest

from docs.reader import Shell, Toys


@pytest.fixture
def toys(study):
    return Toys(study)


@pytest.fixture
def shell(study, capsys, monkeypatch):
    return Shell(capsys, monkeypatch)
