"""`evsel init`: write a folder in which `snakemake all` analyses the user's files."""

from __future__ import annotations

import glob
import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from evsel.config.placeholders import FILL_IN
from evsel.config.schema import analysis_schema, samples_schema
from evsel.errors import EvselError, listing
from evsel.scaffold import guesses
from evsel.scaffold.contents import Contents
from evsel.scaffold.guesses import Guess
from evsel.scaffold.naming import Given, name_samples
from evsel.scaffold.variables import Variables, propose
from evsel.workflow import PROFILES

CONFIG, SAMPLES = "configs/default.yaml", "samples/default.yaml"
_OPTIONAL = ".gitignore"
_VARIED = re.compile(r"(?i)(up|down|_dn)$")
"""The ending of a weight that belongs under `systematics`."""


@dataclass(frozen=True)
class Wishes:
    """What the user says on the command line."""

    files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The arguments of each role."""
    tree: str | None = None
    weight: str | None = None
    luminosity_inv_fb: float | None = None
    is_normalised: bool = False


def write_folder(folder: Path, wishes: Wishes) -> str:
    """Write the files, none over an existing one, and say what is left to do."""
    samples = name_samples(wishes.files)
    texts = _texts(folder, samples, wishes)
    if existing := [name for name in texts if os.path.lexists(folder / name) and name != _OPTIONAL]:
        raise EvselError(f"{folder} already has {listing(existing)}; nothing was written. Name a new folder")
    try:
        for name, text in texts.items():
            if not os.path.lexists(path := folder / name):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("x", encoding="utf-8", errors="surrogateescape") as stream:
                    stream.write(text)
    except OSError as error:
        raise EvselError(f"{error.filename}: cannot be written: {error.strerror}") from error
    return _what_next(folder, samples, texts)


def _texts(folder: Path, samples: list[Given], wishes: Wishes) -> dict[str, str]:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evsel.scaffold"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"yaml": _yaml, "comment": lambda text: " ".join(text.split())}
    context = _context(folder, samples, wishes)
    templates = {"Snakefile": "Snakefile", CONFIG: "config", SAMPLES: "samples", _OPTIONAL: "gitignore"}
    texts = {name: environment.get_template(f"{t}.jinja").render(context) for name, t in templates.items()}
    for profile in sorted(PROFILES.glob("*/*.yaml")):
        texts[f"profiles/{profile.relative_to(PROFILES)}"] = profile.read_text("utf-8")
    return texts | {"schemas/analysis.json": analysis_schema(), "schemas/samples.json": samples_schema()}


def _context(folder: Path, samples: list[Given], wishes: Wishes) -> dict[str, Any]:
    contents = {sample.name: Contents(sample.files[0], wishes.tree) for sample in samples}
    simulated = {sample.name: contents[sample.name] for sample in samples if sample.role != "data"}
    trees = {name: Guess(each.source.tree_name) for name, each in contents.items() if each.source.tree_name}
    weights = {
        name: Guess(wishes.weight)
        if wishes.weight
        else guesses.generator_weight(each) or Guess("1", "no branch looks like a weight")
        for name, each in simulated.items()
    }
    ids = {tuple(guesses.event_id(each)) for each in contents.values()}
    used = {weight.value for weight in weights.values()}
    classes = [[contents[s.name] for s in samples if s.role == role] for role in ("signal", "background")]
    weighty = [name for each in list(simulated.values())[:1] for name in guesses.further_weights(each)]
    return {
        "FILL_IN": FILL_IN,
        "name": re.sub(r"[\\{}\s]", "_", folder.resolve().name).lstrip(".")[:90] or "analysis",
        "wishes": wishes,
        "samples": samples,
        "files": {sample.name: [_from_samples(p, folder) for p in sample.patterns] for sample in samples},
        "layout": next((guesses.layout_of(each) for each in contents.values()), guesses.PLAIN),
        "shared": {"tree": _shared(trees), "generator_weight": _shared(weights)},
        "own": {"tree": trees, "generator_weight": weights},
        "event_id": ids.pop() if len(ids) == 1 else (),
        "other_weights": [name for name in weighty if name not in used and not _VARIED.search(name)],
        "cross_sections": {name: guesses.cross_section(each) for name, each in simulated.items()},
        "sums": {name: guesses.sum_of_weights(each) for name, each in simulated.items()},
        "variables": propose(list(contents.values()), *classes) if samples else Variables({}, [], [], []),
        "needs_luminosity": not wishes.is_normalised and bool(simulated or not samples),
        "trains": all(classes),
    }


def _shared(by_sample: Mapping[str, Guess]) -> Guess | None:
    values = set(by_sample.values())
    return values.pop() if len(values) == 1 else None


def _from_samples(pattern: str, folder: Path) -> str:
    """Relative where the files lie in the folder, so that it can be moved; otherwise absolute."""
    if "://" in pattern or pattern.startswith(("$", "~")):
        return pattern
    path, root = Path(os.path.abspath(pattern)), Path(os.path.abspath(folder))  # noqa: PTH100 - keeps links
    if ".." in Path(pattern).parts and not glob.has_magic(str(Path(pattern).parent)):
        path = Path(pattern).parent.resolve() / path.name
    return str(Path("..", path.relative_to(root))) if path.is_relative_to(root) else str(path)


def _yaml(text: str) -> str:
    """Text that YAML reads back as it is, outside brackets.

    >>> [_yaml(text) for text in ("jets[0].pt", "2018", "a: b", "null")]
    ['jets[0].pt', '"2018"', '"a: b"', '"null"']
    """
    is_plain = re.fullmatch(r"([^\W\d]|[/$]|\.\./)[\w./*$(){}\[\]-]*", text)
    is_word = text.lower() in ("null", "true", "false")
    return text if is_plain and not is_word else json.dumps(text, ensure_ascii=False)


def _what_next(folder: Path, samples: list[Given], texts: Mapping[str, str]) -> str:
    width = max((len(sample.name) for sample in samples), default=0)
    lines = [f"Wrote {folder / CONFIG}, {folder / SAMPLES}, a Snakefile, profiles and schemas."]
    lines += [
        f"  {s.name:{width}}  {s.role:10}  {len(s.files)} file{'s' * (len(s.files) > 1)}" for s in samples
    ]
    counts = {name: len(re.findall(rf"(?m)^[^#\n]*{FILL_IN}", texts[name])) for name in (CONFIG, SAMPLES)}
    places = " and ".join(f"{count} in {name}" for name, count in counts.items() if count)
    task = f"Replace each {FILL_IN} ({places})" if places else "Nothing is left to fill in"
    move = "" if folder.resolve() == Path.cwd() else f"  cd {shlex.quote(str(folder))}\n"
    return "\n".join([*lines, "", f"{task}. Add your cuts to {CONFIG}, and run:", f"{move}  snakemake all"])
