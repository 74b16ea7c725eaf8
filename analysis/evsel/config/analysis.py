"""Settings of a whole analysis."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, Tag, field_validator, model_validator

from evsel.config.backgrounds import Reweighting, Sidebands
from evsel.config.base import (
    Expression,
    Model,
    Number,
    OneOrMore,
    Text,
    Whole,
    first_keys,
    keyed,
    setting,
    variant,
)
from evsel.config.calibrations import Calibrating, Calibration
from evsel.config.classifiers import Classifying
from evsel.config.cut import Measuring
from evsel.config.eras import GOOD_LUMINOSITY, Era, Recorded
from evsel.config.explore import Exploring
from evsel.config.fit import Fitting
from evsel.config.friends import Friends
from evsel.config.samples import Role, Sample
from evsel.config.selection import Define, Object
from evsel.config.systematics import Systematic, Varying
from evsel.config.toys import Toys
from evsel.errors import Key

SIGNAL_REGION = "signal"
MAX_BINS = 1000

Bins = Annotated[
    Annotated[Whole, Field(ge=1, le=MAX_BINS), Tag("<count")]
    | Annotated[list[Number], Field(min_length=2, max_length=MAX_BINS + 1), Tag("<edges")],
    variant(lambda value: "edges" if isinstance(value, list) else "count"),
]


class Variable(Model):
    """How a variable is plotted."""

    bins: Bins | None = setting("The number of bins, or their edges. Omitted: chosen from the events.", None)
    range: tuple[Number, Number] | None = setting(
        "The ends of the axis. Omitted: chosen from the events.", None
    )
    label: Text | None = setting(
        "The axis label; `$...$` is maths, and ROOT's `#mu` works. Omitted: the name.", None
    )
    unit: Text | None = setting("The unit, such as GeV.", None)
    log: bool | None = setting("A logarithmic count axis. Omitted: chosen from the counts.", None)
    after_cut: bool | None = setting("Also plots it after the cut. Omitted: only if it is no feature.", None)

    @model_validator(mode="after")
    def _has_rising_edges(self) -> Self:
        if isinstance(self.bins, list) and self.range:
            raise ValueError("give either edges under 'bins', or a number of bins and a 'range'")
        edges = self.bins if isinstance(self.bins, list) else self.range or ()
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError(f"bin edges must rise, but are {list(edges)}")
        return self


class Plots(Model):
    """The look of all plots."""

    style: Literal["plain", "CMS", "ATLAS", "LHCb", "ALICE", "DUNE"] = setting("The mplhep style.", "plain")
    experiment: Text | None = setting("The name above each plot. Omitted: that of the style.", None)
    label: Text | None = setting("The words after the name, such as Preliminary or Open Data.", None)
    energy_tev: Number | None = setting("The centre-of-mass energy.", None, gt=0)
    formats: Annotated[list[Literal["png", "pdf", "svg"]], OneOrMore] = setting(
        "The files to write. PNG is always written, for the report.", ["png", "pdf"]
    )


Missing = Annotated[
    Annotated[list[Number], OneOrMore, Tag("<everywhere")]
    | Annotated[dict[Text, Annotated[list[Number], OneOrMore]], Tag("<by branch")],
    variant(lambda value: "by branch" if isinstance(value, dict) or value == "" else "everywhere"),
]


class Analysis(Reweighting, Calibrating, Varying, Recorded, Fitting, Measuring, Classifying, Exploring):
    """An analysis. Only `name` and `samples` are always needed."""

    name: Text = setting("Results go to `results/<name>/`.", max_length=100)
    samples: dict[Text, Sample] = setting(
        "The samples by name, or the YAML file that holds them.", min_length=1
    )
    tree: Text | None = setting("The TTree or RNTuple. May be omitted where a file holds only one.", None)
    friends: Friends = setting("Trees with more branches for the same entries.", [])
    seed: Whole = setting("Seeds the folds and the training.", 1, ge=0, lt=2**31)
    event_id: Annotated[list[Expression], OneOrMore] = setting(
        "What identifies an event. Omitted: the file and the entry.", []
    )
    missing: Missing = setting("Values that mean absent: a list, or a list for each branch.", [])
    defaults: dict[Text, Expression] = setting("The value of a branch in the files that lack it.", {})
    generator_weight: Expression | None = setting(
        "Of simulation. Omitted: 1, but refused where the files hold weights and their sum is used.", None
    )
    weights: dict[Text, Expression] = setting("Further named factors of simulation.", {})
    objects: dict[Text, Object] = setting("Collections and pairs of particles.", {})
    define: dict[Text, Define] = setting("Named expressions, or Python functions.", {})
    preselection: dict[Text, Expression] = setting(
        "Named cuts, in the order of the cutflow.", {}, max_length=100
    )
    regions: dict[Text, Expression] = setting(
        "`signal`, and control regions. Omitted: every preselected event is in the signal region.", {}
    )
    blind: Expression = setting(
        "Which data of the signal region are hidden: `region`, `above_cut`, `none`, or an expression.",
        "region",
    )
    variables: dict[Expression, Variable] = setting(
        "Binning and labels, and more to plot. `score` is the classifier's.", {}
    )
    plots: Plots = setting("The look of the plots.", Plots.model_construct())
    export: Annotated[list[Literal["hepdata", "xgboost", "onnx", "events"]], OneOrMore] = setting(
        "What else to write, under `exports/`. A change retrains nothing.", []
    )
    chunk_size: Whole = setting(
        "About how many entries are read at once. No result depends on it.", 200_000, ge=1
    )
    max_events: Whole | None = setting(
        "Makes the run a trial, in `results/<name>-trial/`, on about this many entries of each sample.",
        None,
        ge=1,
    )
    toys: Toys | None = setting("Generates the input files.", None)

    @field_validator("blind")
    @classmethod
    def _reads_a_flag(cls, blind: str) -> str:
        return {"true": "region", "false": "none"}.get(blind, blind)

    @field_validator("name")
    @classmethod
    def _is_one_folder(cls, name: str) -> str:
        if name.startswith(".") or set(name) & set("/\\{}\n\r\0"):
            raise ValueError(
                "the name becomes a folder: it cannot start with '.' or hold '/', '\\', '{' or '}'"
            )
        return name

    @property
    def all_regions(self) -> dict[str, str]:
        """`regions`, with the signal region first, and filled in where it is implied."""
        if SIGNAL_REGION in self.regions or not self.regions or self.named("signal"):
            return {SIGNAL_REGION: "true", **self.regions}
        return self.regions

    @property
    def cut_names(self) -> list[str]:
        """The rows of the cutflow after the first."""
        return [*([GOOD_LUMINOSITY] if self.certifies_data else []), *self.preselection]

    @property
    def blinding(self) -> Literal["none", "region", "above_cut", "expression"]:
        """The kind of blinding that is in force."""
        if self.blind == "none" or not self.named("data"):
            return "none"
        if self.blind not in ("region", "above_cut"):
            return "expression"
        if not self.named("signal") and SIGNAL_REGION not in self.regions:
            return "none"
        return "above_cut" if self.blind == "above_cut" and self.classifiers else "region"

    @property
    def plotted_keys(self) -> dict[str, Key]:
        """The features and the other variables, without the score, each with the setting that asks for it."""
        features = self.feature_keys
        others = first_keys(self._shown()) | self.spectator_keys
        return features | {text: key for text, key in others.items() if text not in features}

    def _shown(self) -> Iterator[tuple[str, Key]]:
        """What is plotted because a setting names it, or because an estimate rests on it."""
        yield from ((name, ("variables", name)) for name in self.variables if name != "score")
        for name, sample in self.samples.items():
            if isinstance(sample.factor, Sidebands):
                yield sample.factor.extrapolate, ("samples", name, "factor", "extrapolate")
        for name, reweight in self.reweight.items():
            yield from keyed(("reweight", name, "variables"), reweight.variables)
        yield from ((name, ("calibrations", name)) for name in self.calibrations)

    @property
    def plotted(self) -> list[str]:
        """The features and the other variables, without the score."""
        return list(self.plotted_keys)

    @property
    def counted(self) -> dict[str, Sample]:
        """The samples that make up the prediction and the data."""
        return {name: sample for name, sample in self.samples.items() if sample.is_counted}

    @property
    def processes(self) -> dict[str, list[str]]:
        """The counted samples of each process, in the order of the settings. All data is one process."""
        processes: dict[str, list[str]] = {}
        for name in self.counted:
            processes.setdefault(self.process_of(name), []).append(name)
        return processes

    def process_of(self, name: str) -> str:
        """The process under which a sample is stacked and listed."""
        sample = self.samples[name]
        return "data" if sample.role == "data" else sample.process or name

    def named(self, role: Role) -> list[str]:
        """The names of the counted samples with a role."""
        return [name for name, sample in self.samples.items() if sample.role == role and sample.is_counted]

    @property
    def known_signals(self) -> list[str]:
        """The signals that have a yield."""
        return [name for name in self.named("signal") if not self.samples[name].has_unknown_yield]

    def trained_on(self, role: Role) -> list[str]:
        """The samples of one class of the training."""
        own = {name: sample for name, sample in self.samples.items() if sample.replaces is None}
        return [name for name, sample in own.items() if sample.role == role and sample.training != "never"]

    def ids_of(self, name: str) -> list[str]:
        """The parts of a sample's event id; none if its events go by file and entry."""
        own = self.samples[name].event_id
        return self.event_id if own is None else own

    def blocks_of(self, name: str) -> dict[Key, Analysis | Era | Sample]:
        """By their keys, the blocks whose defines and weights a sample has. A later one wins."""
        sample = self.samples[name]
        return {**self.shared_with(sample), ("samples", name): sample}

    def shared_with(self, sample: Sample) -> dict[Key, Analysis | Era]:
        """By their keys, the analysis and the sample's era."""
        return {key: block for key, block in self.with_eras.items() if key in ((), ("eras", sample.era))}

    def generator_weight_of(self, name: str) -> str | None:
        """A simulated sample's generator weight; None if it is omitted."""
        return self.samples[name].generator_weight or self.generator_weight

    def weights_of(self, name: str) -> dict[str, tuple[Key, str]]:
        """A sample's named weights, each with the setting that it comes from."""
        return {
            weight: ((*key, "weights", weight), text)
            for key, block in self.blocks_of(name).items()
            for weight, text in block.weights.items()
        }

    def source_of(self, name: str) -> str:
        """The sample that an alternative replaces; any other stands for itself."""
        return self.samples[name].replaces or name

    def expand(self, names: list[str]) -> list[str]:
        """The samples that a list of sample and process names stands for."""
        return [name for name in self.counted if name in names or self.process_of(name) in names]

    def touched_by(self, systematic: Systematic) -> list[str]:
        """The samples on which a systematic acts directly."""
        if systematic.alternatives:
            sources = [s.replaces for name, s in self.samples.items() if name in systematic.alternatives]
            return [name for name in self.counted if name in sources]
        simulated = [name for name, sample in self.counted.items() if sample.is_simulated]
        names = simulated if systematic.samples is None else self.expand(systematic.samples)
        return [name for name in names if not systematic.eras or self.samples[name].era in systematic.eras]

    def calibrated_on(self, calibration: Calibration) -> list[str]:
        """The samples that a calibration trains on."""
        wanted, samples = set(calibration.samples), self.samples.items()
        if not wanted:
            return [name for name, sample in self.counted.items() if sample.is_simulated]
        return [
            name
            for name, each in samples
            if each.is_simulated
            and (name in wanted or (self.process_of(name) in wanted and not each.replaces))
        ]

    def subtracted_from(self, sample: Sample) -> list[str]:
        """The simulated samples that a background from data subtracts in its source region."""
        if sample.subtract is None:
            return [name for name in self.named("background") if self.samples[name].is_simulated]
        return self.expand(sample.subtract)
