"""The architecture page and the profiles name only what exists."""

import re

import pytest

from evsel.config.yamlfile import parse_yaml
from harness import ROOT

PACKAGE = ROOT / "analysis/evsel"
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## Tests")[0]


def test_each_module_on_the_page_exists():
    paths = re.findall(r"`([\w/]+\.(?:py|smk))`", PAGE)
    assert paths
    assert [path for path in paths if not (PACKAGE / path).exists()] == []


def test_each_table_is_where_the_page_says():
    tables = re.findall(r"`([A-Z_]+)` in `([\w/]+\.py)`", PAGE)
    assert tables
    for name, path in tables:
        assert re.search(rf"^{name}\b", (PACKAGE / path).read_text("utf-8"), re.MULTILINE), name


@pytest.mark.parametrize("profile", ["slurm", "htcondor"])
def test_a_profile_gives_threads_only_to_rules_that_exist(profile):
    rules = [path.stem for path in (PACKAGE / "steps").glob("*.py") if "def run(" in path.read_text("utf-8")]
    settings, _ = parse_yaml(
        (PACKAGE / f"workflow/profiles/{profile}/config.yaml").read_text("utf-8"), profile
    )
    assert set(settings["set-threads"]) <= set(rules)
