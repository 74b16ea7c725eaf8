"""The README and the manual: each snippet runs in some test, and each link leads somewhere.

To add a snippet, write a test in this folder that takes it from its page with `snippet(page, words)`.
"""

import ast
import re
import shlex
from pathlib import Path

import pytest

from docs.reader import SNAKEMAKE
from evsel import cli
from harness import ROOT
from snippets import PAGES, commands, snippet, snippets

RUN_ELSEWHERE = {
    "make run": ("workflow/test_commands.py", 'command("snakemake", "all", folder=tmp_path)'),
    "snakemake all --configfile configs/cms_htautau.yaml": ("steps/test_cms.py", "configs/cms_htautau.yaml"),
    "snakemake all --configfile configs/cms_htautau_normalised.yaml": (
        "steps/test_cms.py",
        "configs/cms_htautau_normalised.yaml",
    ),
    "evsel run configs/lectures/pca.yaml": ("explore/test_demonstrations.py", 'lecture("pca")'),
}
"""Commands whose analysis another test runs: its file, and the code that does."""

NOT_RUN = {
    r"make test$": "It runs these tests.",
    r"(apt-get|(\.venv/bin/)?pip) install ": "It changes the machine.",
    r"export EVSEL_DATA=": "The tests take that folder from their own environment.",
    r"tests/systems/run$": "It starts SLURM and XRootD, as root.",
    r".* --workflow-profile slurm$": "It submits jobs; test_commands.py makes a dry run.",
    r"python -m benchmarks": "It takes minutes, and needs ROOT or coffea.",
    r"TMVA::DataLoader|Events->AddFriend": "It needs ROOT.",
    r"w\(m\) = |\S+ -> ": "It is a formula or a diagram.",
}
"""How the commands and the snippets start that cannot run here, and why."""


def arguments_of(function, *paths):
    """The literal arguments of each call of a function."""
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == function]
    return [[each.value for each in call.args if isinstance(each, ast.Constant)] for call in calls]


def claimed():
    """What the tests of this folder take from the pages, and what runs on the default analysis."""
    here = Path(__file__)
    own = {snippet(*given) for given in arguments_of("snippet", *set(here.parent.glob("test_*.py")) - {here})}
    pages = arguments_of("printed_by", ROOT / "tests/workflow/test_commands.py")
    blocks = snippets(*(ROOT / "docs" / page for (page,) in pages))
    return own | {block.text for block in blocks if block.language in ("sh", "python")}


def parts(block):
    """Each command of a block is accounted for on its own."""
    return [" ".join(words) for words in commands(block.text)] if block.language == "sh" else [block.text]


def test_every_snippet_runs_or_says_why_not():
    taken = claimed()
    left = [
        f"{block.place}: {part}"
        for block in snippets(*PAGES)
        if block.text not in taken
        for part in parts(block)
        if part not in RUN_ELSEWHERE and not any(re.match(start, part) for start in NOT_RUN)
    ]
    assert left == []


def test_the_lists_of_exceptions_are_up_to_date():
    written = [part for block in snippets(*PAGES) for part in parts(block)]
    assert RUN_ELSEWHERE.keys() <= set(written)
    assert [start for start in NOT_RUN if not any(re.match(start, part) for part in written)] == []
    for path, code in RUN_ELSEWHERE.values():
        assert code in (ROOT / "tests" / path).read_text("utf-8"), path
    assert "run: install\n\t$(BIN)/snakemake all\n" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_name_only_what_exists(page):
    """Those in the running text too, and those that do not run."""
    typed = [words for block in snippets(page) if block.language == "sh" for words in commands(block.text)]
    inline = r"`((?:evsel \w+|snakemake|make|python -m) [^`\n]+)`"
    for words in [*typed, *map(shlex.split, re.findall(inline, page.read_text("utf-8")))]:
        match words:
            case ["evsel", *arguments]:
                SNAKEMAKE.parse_args(getattr(cli.parser().parse_args(arguments), "options", []))
            case ["snakemake", *options]:
                SNAKEMAKE.parse_args(options)
            case ["make", target]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
            case ["python", "-m", module, *options]:
                path = ROOT / ("analysis" if module.startswith("evsel") else "") / module.replace(".", "/")
                code = (path / "__main__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")
                assert [word for word in options if word[0] == "-" and f'"{word}"' not in code] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    for target, anchor in re.findall(
        r'(?:\]\(|src=")(?!\w+:)([^)#"]*)#?([^)"]*)', re.sub(r"`[^`\n]*`", "", prose)
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
