"""A results folder, opened for a notebook or a script."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import chdir
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evsel import storage
from evsel.errors import EvselError, suggest
from evsel.records.numbers import PlotNumbers
from evsel.records.provenance import CUTS, PROVENANCE, Cuts, Provenance
from evsel.records.selection import Cut

if TYPE_CHECKING:
    import pandas as pd

    from evsel.events.folds import FoldRule
    from evsel.learn.scoring import FoldModels

FORMAT = 1
"""Of every stored file that this release reads."""


class Results:
    """The content of `results/<name>/`. Each part is read when it is first asked for.

    Parameters
    ----------
    trust
        The third-party classes that the saved models may hold, as ``"lightgbm:LGBMClassifier"``.
    """

    def __init__(self, folder: str | Path, *, trust: str | Sequence[str] = ()) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self._trust = [trust] if isinstance(trust, str) else list(trust)
        if not (self.folder / PROVENANCE).is_file():
            inside = sorted(str(path.parent) for path in Path(folder).glob(f"*/{PROVENANCE}"))
            advice = suggest(str(folder), inside) or "; name results/<name> of a run that has ended"
            raise EvselError(f"{folder} holds no finished results{advice}")
        self.provenance: Provenance = self._read(Provenance, PROVENANCE)
        self.summary: dict[str, Any] = self._read(dict, "summary.json")

    def __repr__(self) -> str:
        return f"<evsel results in {self.folder}>"

    @property
    def use(self) -> str | None:
        """The classifier whose cut the result uses."""
        return self._cuts.use

    @property
    def cuts(self) -> dict[str, Cut]:
        """The cut of each classifier; its `thresholds` are one for each fold."""
        return {name: stored.cut for name, stored in self._cuts.classifiers.items()}

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table at full precision. What is blinded or unknown is NaN."""
        from evsel.reuse.frames import read_table

        return {path.stem: read_table(path) for path in sorted((self.folder / "tables").glob("*.csv"))}

    @cached_property
    def plots(self) -> dict[str, PlotNumbers]:
        """The numbers of each plot, by its path under `plots/`, such as ``"signal/ht"``."""
        paths = sorted(path.relative_to(self.folder) for path in self.folder.glob("plots/**/*.json"))
        return {"/".join(path.with_suffix("").parts[1:]): self._read(PlotNumbers, path) for path in paths}

    @cached_property
    def histograms(self) -> dict[str, dict[str, Any]]:
        """For each binned plot, a `hist.Hist` of each series: ``histograms["signal/ht"]["prediction"]``."""
        from evsel.reuse.frames import histograms_of

        return {name: found for name, numbers in self.plots.items() if (found := histograms_of(numbers))}

    @cached_property
    def models(self) -> dict[str, FoldModels]:
        """The fold models of each classifier."""
        return {name: self._load(each.models) for name, each in self._cuts.classifiers.items()}

    @cached_property
    def scorers(self) -> dict[str, FoldModels]:
        """As `models`, but only for their `score`, and for plain trees much quicker to load."""
        from evsel.learn.saved import plain_trees

        stored = self._cuts.classifiers.items()
        return {
            name: plain_trees(self.folder / each.models) or self._load(each.models) for name, each in stored
        }

    @cached_property
    def calibrations(self) -> dict[str, FoldModels]:
        """The fold models of each calibration."""
        return {name: self._load(path) for name, path in self._cuts.calibrations.items()}

    @cached_property
    def fold_rule(self) -> FoldRule | None:
        """Which model scores which event; None if nothing is trained."""
        from evsel.events.folds import FoldRule
        from evsel.learn.saved import describe

        folders = [
            *(each.models for each in self._cuts.classifiers.values()),
            *self._cuts.calibrations.values(),
        ]
        return FoldRule(**describe(self.folder / folders[0]).fold_rule) if folders else None

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row for each event of each sample and region, with its weight and score, but no blinded data."""
        import pyarrow.parquet

        from evsel.reuse.frames import to_frame
        from evsel.steps.exports import events

        if not (exported := self.folder / "exports" / "events").is_dir():
            return to_frame(events.joined(self._cached_events()))
        tables = [pyarrow.parquet.ParquetFile(path).read() for path in sorted(exported.glob("*.parquet"))]
        if any(not events.FORMAT.items() <= (table.schema.metadata or {}).items() for table in tables):
            raise EvselError(f"{exported} holds a file that is not in evsel's format {FORMAT}")
        return to_frame(events.joined(tables))

    @cached_property
    def _cuts(self) -> Cuts:
        cuts: Cuts = self._read(Cuts, CUTS)
        return cuts

    def _load(self, path: str) -> FoldModels:
        from evsel.learn import store

        return store.load(self.folder / path, trust=self._trust)

    def _cached_events(self) -> list[Any]:
        from evsel.steps.exports.decided import decided_events
        from evsel.steps.exports.events import tables_of
        from evsel.steps.plan import Plan

        advice = "run the analysis again; with 'export: [events]' the results keep their own events"
        if self.provenance.versions.get("evsel_code") != storage.code_version():
            raise EvselError(f"{self.folder} holds no events, and another evsel made its cache; {advice}")
        try:
            with chdir(self.folder.parent.parent):  # A plan's paths start at the folder of its run.
                events = decided_events(storage.load(Plan, Path(self.provenance.plan)), self.cuts)
                return [t for name in events.analysis.counted for t in tables_of(events, self.use, name)]
        except OSError:
            raise EvselError(f"{self.folder} holds no events, and its cache is gone; {advice}") from None

    def _read(self, kind: type, name: str | Path) -> Any:
        path = self.folder / name
        try:
            found = json.loads(path.read_bytes())["format"]
            if found != FORMAT:
                raise EvselError(f"{path} is in format {found}, but this evsel reads {FORMAT}; upgrade it")
            return storage.load(kind, path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            reason = " ".join(str(error).split())[:200]
            raise EvselError(f"{path} cannot be read ({reason}); run the analysis again") from None
