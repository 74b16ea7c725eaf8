"""The analyses that are timed, each stated once for evsel and for the peers."""

from __future__ import annotations

import glob
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from benchmarks.inputs import FLAT_COLUMNS, Inputs, flattened, with_many_branches
from benchmarks.peers.job import Job, Sample, Variation

SYSTEMATICS = (
    Variation("jet_scale", "Jet_pt", 0.02),
    Variation("jet_resolution", "Jet_pt", 0.1, origin="Jet_genPt"),
    Variation("muon_scale", "Muon_pt", 0.01),
    Variation("met_scale", "MET_pt", 0.05),
)


@dataclass(frozen=True)
class Case:
    """Generated files, and how the analysis of them differs from `standard.yaml`."""

    title: str
    inputs: Inputs
    select_only: bool = False
    """Only the selection is timed. evsel then finishes with a quick classifier, to give its yields."""
    n_systematics: int = len(SYSTEMATICS)
    flat: tuple[int, int] | None = None
    """For flat files: how many columns are plotted, three times each, and how many of those are features."""

    def scaled(self, scale: float) -> Case:
        """The same with more or fewer events."""
        return replace(self, inputs=self.inputs.scaled(scale))

    def prepare(self, work: Path, cores: int) -> tuple[Path, Job]:
        """Generate what is missing, and return evsel's settings file and the peers' job."""
        samples = self.inputs.generate(work, cores)
        folder = (
            work / "runs" / f"{self.title}, {self.inputs.n_events} events".replace(",", "").replace(" ", "_")
        )
        folder.mkdir(parents=True, exist_ok=True)
        settings = self._settings()
        write_yaml(settings, folder / "analysis.yaml")
        write_yaml({name: _sample(sample) for name, sample in samples.items()}, folder / "samples.yaml")
        return folder / "analysis.yaml", Job(
            samples=samples,
            variables=[*settings["features"], *settings.get("variables", ())],
            n_features=len(settings["features"]),
            cores=cores,
            output=str(folder),
            luminosity_inv_fb=self.inputs.luminosity_inv_fb,
            variations=self._variations(),
            flat=bool(self.flat),
            select_only=self.select_only,
        )

    def _variations(self) -> list[Variation]:
        """Both sides of each systematic. Past the first four, their kinds repeat with smaller sizes."""
        variations = []
        for index in range(self.n_systematics):
            repeat, kind = divmod(index, len(SYSTEMATICS))
            first = SYSTEMATICS[kind]
            name, size = f"{first.systematic}{repeat or ''}", round(first.size * 0.9**repeat, 6)
            variations += [replace(first, systematic=name, size=sign * size) for sign in (1, -1)]
        return variations

    def _settings(self) -> dict[str, Any]:
        settings = read_yaml(Path(__file__).with_name("standard.yaml"))
        settings |= {"samples": "samples.yaml", "luminosity_inv_fb": self.inputs.luminosity_inv_fb}
        for variation in self._variations():
            sides = settings.setdefault("systematics", {}).setdefault(variation.systematic, {})
            sides[variation.side] = {variation.branch: _expression(variation)}
        if self.select_only:
            settings["classifiers"] = {"quick": {"model": "logistic"}}
        if self.flat:
            n_columns, n_features = self.flat
            del settings["objects"], settings["define"]
            settings["preselection"] = {"trigger": "HLT_IsoMu24"}
            settings["features"] = FLAT_COLUMNS[:n_features]
            settings["variables"] = {
                name: {"after_cut": False} for name in FLAT_COLUMNS[n_features:n_columns]
            }
        return settings


STANDARD = Case("standard analysis", Inputs("standard", 10_000_000))

_FLAT = Inputs("flat", 200_000, reshape=flattened)
WIDE = {
    "files": Case("2,000 small files", Inputs("files", 1_000_000, n_files=2000), select_only=True),
    "branches": Case(
        "2,000 branches", Inputs("branches", 1_000_000, reshape=with_many_branches), select_only=True
    ),
    "large": Case("one 5 GB file", Inputs("large", 200_000, large_file_events=67_000_000), select_only=True),
    "zstd": Case("zstd", Inputs("zstd", 4_000_000, codec="zstd"), select_only=True),
    "lzma": Case("LZMA", Inputs("lzma", 2_000_000, codec="lzma"), select_only=True),
    "rntuple": Case("RNTuple", Inputs("rntuple", 4_000_000, codec="zstd", rntuple=True), select_only=True),
    "features": Case("100 flat features", _FLAT, n_systematics=0, flat=(100, 100)),
    "systematics": Case("50 systematics", STANDARD.inputs.scaled(0.1), n_systematics=50),
    "plots": Case("100 plots", _FLAT, n_systematics=0, flat=(32, 5)),
}


def real_job(config: Path, folder: Path, cores: int) -> Job | None:
    """The peer's job for the files and the features of a real analysis; None if the files are not here."""
    settings = read_yaml(config)
    samples = {}
    for name, sample in read_yaml(config.parent / settings["samples"]).items():
        pattern = os.path.expandvars(sample.get("files", ""))
        samples[name] = Sample(sample["role"], sorted(glob.glob(pattern)))  # noqa: PTH207 (it is absolute)
        if pattern and not samples[name].files:
            return None
    return Job(samples, settings["features"], len(settings["features"]), cores, str(folder))


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML file as plain values."""
    return YAML(typ="safe").load(path)


def write_yaml(content: dict[str, Any], path: Path) -> None:
    """Write a YAML file that keeps the order of the keys, which is that of the cutflow."""
    YAML().dump(content, path)


def _expression(variation: Variation) -> str:
    if variation.origin:
        return f"{variation.branch} + {variation.size} * ({variation.branch} - {variation.origin})"
    return f"{variation.branch} * {1 + variation.size:.6f}"


def _sample(sample: Sample) -> dict[str, Any]:
    settings = {"role": sample.role, "files": sample.files}
    if sample.cross_section_pb:
        settings["cross_section_pb"] = sample.cross_section_pb
        settings["sum_of_weights"] = {"tree": "Runs", "branch": "genEventSumw"}
    return settings
