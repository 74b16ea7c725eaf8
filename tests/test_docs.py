"""The README and the manual: each snippet is valid, each link leads somewhere, and the tutorial runs."""

import ast
import importlib
import importlib.util
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from pydantic import ValidationError
from snakemake.cli import get_argument_parser

from evsel import cli
from evsel.api import analyse
from evsel.config.analysis import Analysis
from evsel.config.placeholders import FILL_IN
from evsel.config.yamlfile import parse_yaml
from evsel.expressions.syntax import parse
from evsel.learn.models import check_model
from evsel.workflow.start import parse_overrides
from harness import ROOT
from snippets import PAGES, commands, snippets

SNAKEMAKE = get_argument_parser()
STAND_INS = {"name": "x", "samples": {"x": {"role": "data", "files": "x.root"}}}


def written_in(language):
    found = [snippet for snippet in snippets(*PAGES) if snippet.language == language]
    assert found
    return pytest.mark.parametrize("text", [each.text for each in found], ids=[each.place for each in found])


def without_nulls(raw):
    """What `null` removes from an extended file is no concern of the models."""
    if not isinstance(raw, dict):
        return raw
    return {key: without_nulls(value) for key, value in raw.items() if value is not None}


def check_settings(raw):
    """A fragment may lack keys, but has no unknown key, wrong value or malformed expression."""
    raw = without_nulls(raw)
    if raw and all(isinstance(block, dict) and "role" in block for block in raw.values()):
        raw = {"samples": raw}
    raw = {key: value for key, value in raw.items() if key != "extends"}
    if isinstance(raw.get("samples"), str):
        del raw["samples"]
    try:
        analysis = Analysis.model_validate(STAND_INS | raw)
    except ValidationError as failure:
        assert [e for e in failure.errors() if e["type"] != "missing" and "..." not in e["loc"]] == []
        return
    texts = [*analysis.preselection.values(), *analysis.regions.values(), *analysis.weights.values()]
    texts += [
        *analysis.plotted,
        *analysis.define.values(),
        *(each.keep for each in analysis.objects.values()),
    ]
    for text in texts:
        if isinstance(text, str):
            parse(text)
    for name, classifier in analysis.classifiers.items():
        assert not classifier.kind or check_model((name,), classifier, []) == []


@written_in("yaml")
def test_settings(text):
    raw = parse_yaml(text.replace(FILL_IN, "1"), "snippet")[0]
    is_profile = all(f"--{key}" in SNAKEMAKE._option_string_actions for key in raw)
    if not is_profile:
        check_settings(raw)


@written_in("python")
def test_python(text):
    """It compiles, and what it takes from evsel exists."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "evsel":
            exec(ast.unparse(node), {})
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "evsel":
            assert hasattr(importlib.import_module("evsel"), node.attr)


@written_in("sh")
def test_commands(text):
    for program, *arguments in commands(text):
        if program == "evsel":
            parsed = cli.parser().parse_args(arguments)
            program, arguments = "snakemake", getattr(parsed, "options", [])
        if program == "snakemake":
            check_settings(parse_overrides(SNAKEMAKE.parse_args(arguments).config))
        elif program == "make":
            targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
            assert {word for word in arguments if "=" not in word} <= set(targets)
        elif program == "python" and arguments[0] == "-m":
            assert (ROOT / arguments[1].replace(".", "/")).is_dir() or importlib.util.find_spec(arguments[1])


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


def test_the_tutorial(study, real_data, monkeypatch):
    """Snakemake's steps run in this process, and draw nothing; other tests run the command itself."""
    results, variables = [], ""
    text = (ROOT / "docs/first-run.md").read_text("utf-8")
    (page := study.folder / "page.md").write_text(text[text.index("## Your own files") :], "utf-8")
    for _, language, code in snippets(page):
        if language == "python":
            exec(code, {})
        elif language == "yaml" and code.startswith("# "):
            Path(code.split()[1]).write_text(code)
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
            if re.match(r"\w+=", line):
                variables += f"{line}\n"
                continue
            environment = os.environ | {"EVSEL_DATA": str(real_data)}
            expanded = subprocess.check_output(
                ["bash", "-c", f"{variables}printf '%q ' {line}"], env=environment, text=True
            )
            program, *arguments = shlex.split(expanded)
            if program == "cd":
                monkeypatch.chdir(arguments[0])
            elif program == "evsel":
                assert cli.main(arguments) == 0
            else:
                parsed = SNAKEMAKE.parse_args(arguments)
                (config,) = parsed.configfile or ["configs/default.yaml"]
                results.append(analyse(config, parse_overrides(parsed.config), report=False))
    trial, blinded, unblinded = results
    assert trial.warnings[0].startswith("This is a trial")
    assert blinded.regions["signal"].before.data is None
    # As ROOT counts them in these files.
    assert unblinded.regions["signal"].before.data.n_events == 7527
    assert unblinded.regions["signal"].before.samples["QCD"].value == pytest.approx(1337.423, abs=0.01)
