"""Record what a result was made from, and the cuts that belong to its models."""

from __future__ import annotations

import importlib.metadata
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from evsel.config.loader import Settings
from evsel.events.recipe import Recipe, all_user_code, recipe_for
from evsel.events.watched import file_state
from evsel.records.provenance import CALIBRATIONS, CUTS, PROVENANCE, Cuts, Input, Provenance, StoredCut
from evsel.records.result import Result
from evsel.report.names import distinct_names
from evsel.steps.plan import MODELS, Plan
from evsel.storage import atomically, code_version, file_digest, load, save

_LIBRARIES = (
    *("awkward", "correctionlib", "iminuit", "lightgbm", "matplotlib", "mplhep", "numba", "numpy"),
    *("pyarrow", "pyhf", "scikit-learn", "scipy", "skops", "snakemake", "uproot", "xgboost"),
)


@dataclass(frozen=True)
class _File:
    path: str
    identity: str
    tree: str
    n_entries: int


@dataclass(frozen=True)
class _Sample:
    files: list[_File]


@dataclass(frozen=True)
class _Catalogue:
    """The part of the catalogue that is needed here. Its own class would import NumPy and Arrow."""

    samples: dict[str, _Sample]


@contextmanager
def recorded(plan: Plan, result: Result, folder: Path) -> Iterator[None]:
    """Around the writing of a results folder: it has a provenance only while all of it is of one run."""
    (folder / PROVENANCE).unlink(missing_ok=True)
    yield
    stems = distinct_names(plan.classifiers)
    cuts = {name: StoredCut(f"{MODELS}/{stems[name]}", each.cut) for name, each in result.classifiers.items()}
    calibrations = {
        n: f"{CALIBRATIONS}/{stem}" for n, stem in distinct_names(plan.analysis.calibrations).items()
    }
    _write(Cuts(1, result.use, cuts, calibrations), folder / CUTS)
    _write(_provenance(plan), folder / PROVENANCE)


def other_files(settings: Settings) -> dict[str, str]:
    """The SHA-256 of each file that decides events and holds none."""
    paths = all_user_code(settings)
    paths |= {path for path in map(Path, settings.side_files.values()) if path.is_file()}
    return {shown_path(str(path)): file_digest(path) for path in sorted(paths)}


def _provenance(plan: Plan) -> Provenance:
    samples = load(_Catalogue, plan.catalogue).samples
    inputs = {
        name: list(_inputs(recipe_for(plan.settings, name), each.files)) for name, each in samples.items()
    }
    snapshot = plan.saved
    if not snapshot.exists():
        save(plan, snapshot)
    settings = plan.analysis.model_dump(mode="json")
    return Provenance(
        1, plan.analysis.seed, settings, inputs, _versions(), other_files(plan.settings), str(snapshot)
    )


def _inputs(recipe: Recipe, files: list[_File]) -> Iterator[Input]:
    recipe.look_up(file.path for file in files)
    for file in files:
        friends = [_friend(path, tree) for _, path, tree in recipe.friends_of(file.path)]
        size = file_state(file.path)[1]
        yield Input(shown_path(file.path), file.identity, size, file.tree, file.n_entries, friends)


def _friend(path: str, tree: str | None) -> Input:
    from evsel.events.sources import open_source

    source = open_source(path, tree)
    return Input(shown_path(path), source.identity, file_state(path)[1], source.tree_name, source.n_entries)


def _versions() -> dict[str, str]:
    versions = {
        "evsel": importlib.import_module("evsel").__version__,
        "evsel_code": code_version(),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
    for name in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def shown_path(path: str) -> str:
    """A path as the results spell it: relative to the working folder, if it lies in it."""
    return str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path


def _write(record: Any, path: Path) -> None:
    with atomically(path) as scratch:
        scratch.write_bytes(to_json(record, indent=2, inf_nan_mode="constants") + b"\n")
