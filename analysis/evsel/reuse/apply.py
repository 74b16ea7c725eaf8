"""`evsel apply`: the score and the decision of a finished analysis for every entry of some files."""

from __future__ import annotations

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import numpy as np

from evsel.arrays import Array
from evsel.collector import collecting_rarely
from evsel.config.analysis import SIGNAL_REGION
from evsel.config.loader import Settings, load_settings
from evsel.config.paths import files_of, is_url
from evsel.errors import EvselError, SettingsError, listing, spell_key
from evsel.events import columns
from evsel.events.catalogue import Catalogue, build_catalogue
from evsel.events.reading.checking import File
from evsel.events.reading.reader import Outcome, Reader
from evsel.events.recipe import recipe_for
from evsel.events.scores import Scores, Shelf, write_scores
from evsel.events.view import Part, View
from evsel.events.views import Events
from evsel.learn.libraries import reproducibly
from evsel.parallel import beside, in_processes
from evsel.records.provenance import PROVENANCE
from evsel.reuse import writing
from evsel.reuse.matching import for_files, refuse_other_settings
from evsel.reuse.results import Results
from evsel.steps.check import check_models
from evsel.steps.exports.decided import branch_names, decisions
from evsel.steps.plan import COLUMNS
from evsel.storage import digest

Rows = dict[str, Array]
_ENDING = re.compile(r"(\.(root|parquet|parq|pq|csv|gz|bz2))+$", re.IGNORECASE)


@dataclass(frozen=True)
class Applied:
    """What was written for one input file."""

    friend: Path
    selected: Path | None
    samples: list[str]
    n_entries: int
    n_selected: int
    n_duplicates: int
    """Preselected data events that another of the files holds too, blinded ones not counted."""
    is_blinded: bool
    """If so, blinded events are written as if they had failed the preselection."""
    unreadable: list[str]
    """The branches that `selected` lacks."""

    def __str__(self) -> str:
        counted = f"{self.n_selected:,} of {self.n_entries:,} entries selected"
        lines = [f"{self.friend}: as {listing(self.samples)}, {counted}"]
        if self.n_duplicates:
            lines.append(
                f"  {self.n_duplicates:,} preselected entries are duplicates, and not selected: "
                "another of the files has their event_id"
            )
        if self.is_blinded:
            lines.append("  blinded events are written as if they had failed; 'blind: none' shows them")
        if self.selected:
            lacking = f", but for {listing(self.unreadable)}, which cannot be read" * bool(self.unreadable)
            lines.append(f"  {self.selected} holds the selected events{lacking}")
        return "\n".join(lines)


class _Reader(Reader):
    """The settings have served a whole run, so what goes wrong now is a fault of the files."""

    def refuse_faults(self, outcomes: list[Outcome]) -> None:
        faulty: dict[str, set[str]] = defaultdict(set)
        for done in outcomes:
            for problem in done.problems:
                is_of_file = problem.key[-1:] in (("files",), ("tree",))
                key = "" if is_of_file else f"{spell_key(problem.key)}: "
                faulty[key + problem.message].add(done.file.path)
        if faulty:
            lines = sorted(f"{listing(sorted(paths), 3)}: {message}" for message, paths in faulty.items())
            raise EvselError("\n".join([*lines, "nothing was written"]))


@collecting_rarely()
def apply(
    config: Path,
    files: Sequence[str],
    out: Path,
    *,
    sample: str | None = None,
    selected: Literal["root", "parquet"] | None = None,
    branches: Sequence[str] = ("*",),
    results: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    cores: int = 1,
) -> list[Applied]:
    """Write `<out>/<stem>_evsel.root` for each file and, if asked, its selected events.

    Parameters
    ----------
    sample
        Whose definitions the files get. Omitted: the samples that they belong to, or else those of data.
    branches
        Patterns for the branches that the selected events keep.
    results
        Omitted: `results/<name>` in the working folder.
    """
    settings = load_settings(config, overrides)
    paths = files_of(*files)
    try:
        stored = _stored(settings, config, results)
        reader_settings = for_files(settings, stored, paths, sample)
        targets = _targets(paths, out, selected, {*_inputs(settings), *_inputs(reader_settings)})
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".evsel-", dir=out) as scratch:
            reader = _Reader(reader_settings, Path(scratch))
            with beside(lambda: reader.read(cores=cores), cores=cores):
                _ = stored.scorers, stored.calibrations  # Their libraries are imported meanwhile.
            events = _scored(reader_settings, reader, stored, cores)
            found = {name: dict(_by_file(events, name, stored.use)) for name in reader_settings.files}

            def write(path: str) -> Applied:
                return _write(reader, path, found, *targets[path], branches)

            return in_processes(write, paths, cores=cores)
    except SettingsError as error:
        raise EvselError(settings.origins.explain(error.problems)) from None
    except OSError as error:
        raise EvselError(f"cannot write to {out} ({error.strerror or error}); choose another --out") from None


def _stored(settings: Settings, config: Path, folder: Path | None) -> Results:
    """The analysis's own event files need not exist any more."""
    problems = [p for p in settings.problems if (p.key[:1], p.key[2:3]) != (("samples",), ("files",))]
    if problems := problems or check_models(settings):
        raise SettingsError(problems)
    trust = [each for classifier in settings.analysis.classifiers.values() for each in classifier.trusted]
    results = Results(folder or _usual_folder(settings.analysis.name, config), trust=trust)
    refuse_other_settings(settings, results)
    return results


def _usual_folder(name: str, config: Path) -> Path:
    folder = Path("results", name)
    if not (folder / PROVENANCE).is_file():
        near = [parent / folder for parent in config.parents if (parent / folder / PROVENANCE).is_file()]
        advice = f"add --results {near[0]}" if near else "run the analysis, or name its folder with --results"
        raise EvselError(f"{folder} holds no finished results; {advice}")
    return folder


def _inputs(settings: Settings) -> Iterator[str]:
    for sample, paths in settings.files.items():
        recipe = recipe_for(settings, sample)
        yield from paths
        yield from (os.path.realpath(friend) for path in paths for _, friend, _ in recipe.friends_of(path))


def _targets(
    paths: Sequence[str], out: Path, selected: str | None, inputs: set[str]
) -> dict[str, tuple[Path, Path | None]]:
    targets: dict[str, tuple[Path, Path | None]] = {}
    sources: dict[str, str] = {}
    for path in paths:
        stem = _ENDING.sub("", Path(urlsplit(path).path if is_url(path) else path).name)
        if (other := sources.setdefault(stem.casefold(), path)) != path:
            raise EvselError(f"{other} and {path} would share an output; give each folder its own --out")
        targets[path] = out / f"{stem}_evsel.root", out / f"{stem}_selected.{selected}" if selected else None
        for target in filter(None, targets[path]):
            if os.path.realpath(target) in inputs:
                raise EvselError(f"{target} is an input, and would be overwritten; choose another --out")
    return targets


def _scored(settings: Settings, reader: Reader, results: Results, cores: int) -> Events:
    analysis, folder, rule = settings.analysis, reader.folder, results.fold_rule
    read = reader.read(cores=cores)
    sidecars = {name: read.get(name, []) for name in [*analysis.named("data"), *read]}
    catalogue = build_catalogue(analysis, sidecars, folder)
    catalogue = Catalogue({name: catalogue.samples[name] for name in settings.files})
    calibrated = [folder / COLUMNS] if results.calibrations else []
    events = Events(analysis, catalogue, folder, None, rule, calibrated)
    if rule is None:
        return events
    if calibrated:
        from evsel.steps.calibrate import write_calibrated

        write_calibrated(
            settings, Shelf(catalogue, folder), rule, results.calibrations, calibrated[0], cores=cores
        )
    scores = {name: Scores(catalogue, folder / digest(name)) for name in results.scorers}
    with reproducibly():
        for name, each in results.scorers.items():
            own = scores[name].folder
            write_scores(each.score, each.inputs, rule, events.shelf, [], folder=own, cores=cores)
    events.scores, events.cuts = scores, results.cuts
    return events


def _by_file(events: Events, sample: str, use: str | None) -> Iterator[tuple[str, Rows]]:
    """The rows of the friend tree for the preselected entries of each file, without blinded data."""
    analysis, tables = events.analysis, events.catalogue.samples[sample]
    n_rows = events.table(sample).n_rows
    view = View(events, (Part(sample, None, np.arange(n_rows), np.ones(n_rows)),))
    regions = {
        name: view.column(columns.region(name), np.uint8) == columns.PASSES for name in analysis.all_regions
    }
    in_signal = regions.get(SIGNAL_REGION, np.zeros(n_rows, bool))
    is_copy = np.isin(np.arange(n_rows), tables.copies)
    rows = {columns.ENTRY: view.column(columns.ENTRY, np.int64), **decisions(view, use)}
    rows |= {"selected": in_signal & rows["passes"] & ~is_copy, "preselected": np.ones(n_rows, bool)}
    rows |= {f"in_{stem}": regions[name] for name, stem in branch_names(regions).items()}
    rows["duplicate"] = is_copy
    for name, stem in branch_names(analysis.calibrations).items():
        rows[f"calibrated_{stem}"] = view.values(name)
    is_shown = ~(in_signal & view.is_hidden() & (analysis.samples[sample].role == "data"))
    first = 0
    for file in tables.files:
        own = slice(first, first := first + sum(piece.n_rows for piece in file.pieces))
        yield file.path, {name: values[own][is_shown[own]] for name, values in rows.items()}


def _write(
    reader: Reader,
    path: str,
    found: dict[str, dict[str, Rows]],
    friend: Path,
    selected: Path | None,
    branches: Sequence[str],
) -> Applied:
    parts = {name: by_file[path] for name, by_file in found.items() if path in by_file}
    samples, analysis = list(parts), reader.analysis
    order = np.argsort(np.concatenate([part[columns.ENTRY] for part in parts.values()]))
    rows = {
        name: np.concatenate([part[name] for part in parts.values()])[order] for name in parts[samples[0]]
    }
    if not np.diff(rows[columns.ENTRY]).all():
        raise EvselError(f"{listing(map(repr, samples))} share entries of {path}; choose with --sample")
    opened = reader.checker.open(File(samples[0], path), [])
    assert opened is not None
    is_blinded = analysis.blinding != "none" and any(analysis.samples[s].role == "data" for s in samples)
    about = f"analysis: {analysis.name}; samples: {', '.join(samples)}; blinded: {str(is_blinded).lower()}"
    unreadable = writing.write_selected(opened.source, rows, branches, selected, about) if selected else []
    ids = [each.text for each in reader.checker.recipes[samples[0]].ids]
    writing.write_friend(opened, ids, rows, friend, about)
    counts = opened.source.n_entries, int(rows["selected"].sum()), int(rows["duplicate"].sum())
    return Applied(friend, selected, samples, *counts, is_blinded, unreadable)
