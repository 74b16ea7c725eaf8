"""Settings of one sample: its files and its normalisation."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import Tag, model_validator

from evsel.config.backgrounds import Sidebands
from evsel.config.base import Expression, Model, OneOrMore, Positive, Text, Whole, setting, variant
from evsel.config.friends import Friends
from evsel.config.selection import Define

Role = Literal["signal", "background", "data"]


class TreeSum(Model):
    """A sum over a bookkeeping tree in each file."""

    tree: Text = setting("The tree, such as `Runs`.")
    branch: Text = setting("The branch to sum, such as `genEventSumw`.")


class HistogramBin(Model):
    """One bin of a bookkeeping histogram in each file."""

    histogram: Text = setting("The histogram's path in the file.")
    bin: Annotated[
        Annotated[Whole, Tag("<number")] | Annotated[Text, Tag("<label")],
        variant(lambda value: "label" if isinstance(value, str) else "number"),
    ] = setting("The bin's number as ROOT counts, from 1, or its label.")


class PerFile(Model):
    """A constant that each entry of a file repeats."""

    per_file: Text = setting("The branch.")


def _is_word(value: Any) -> bool:
    """Tells a keyword from a number, even a mistyped one."""
    return isinstance(value, str) and value[:1].isalpha()


def _form_of_sum(value: Any) -> str:
    if not isinstance(value, dict):
        return "all" if _is_word(value) else "number"
    if value.keys() & {"tree", "branch"}:
        return "tree"
    return "histogram" if value.keys() & {"histogram", "bin"} else "file"


SumOfWeights = Annotated[
    Annotated[Positive, Tag("<number")]
    | Annotated[Literal["all_entries"], Tag("<all")]
    | Annotated[TreeSum, Tag("<tree")]
    | Annotated[HistogramBin, Tag("<histogram")]
    | Annotated[PerFile, Tag("<file")],
    variant(_form_of_sum),
]
CrossSection = Annotated[
    Annotated[Positive, Tag("<number")] | Annotated[PerFile, Tag("<file")],
    variant(lambda value: "file" if isinstance(value, dict) else "number"),
]
ExpectedYield = Annotated[
    Annotated[Positive, Tag("<number")] | Annotated[Literal["unknown"], Tag("<unknown")],
    variant(lambda value: "unknown" if _is_word(value) else "number"),
]


class Ratio(Model):
    """A transfer factor measured in data, after the subtraction of simulation."""

    ratio: tuple[Text, Text] = setting("The regions of the numerator and the denominator.")


def _form_of_factor(value: Any) -> str:
    if isinstance(value, dict):
        return "sidebands" if value.keys() & {"extrapolate", "from", "into"} else "ratio"
    return "expression" if isinstance(value, str) else "number"


Factor = Annotated[
    Annotated[Positive, Tag("<number")]
    | Annotated[Expression, Tag("<expression")]
    | Annotated[Ratio, Tag("<ratio")]
    | Annotated[Sidebands, Tag("<sidebands")],
    variant(_form_of_factor),
]

_NORMALISATIONS = ("cross_section_pb", "yield", "normalised")
_OF_SIMULATION = (*_NORMALISATIONS, "sum_of_weights", "generator_weight", "weights", "replaces")
_OF_FILES = ("files", "where", "tree", "event_id", "define", "era", "friends")


class Sample(Model):
    """Simulated or recorded events, or a background built from data."""

    role: Role = setting("What the sample is.")
    files: Annotated[list[Text], OneOrMore] = setting(
        "Paths with `*` and `**`, URLs, or `.txt` lists of them.", []
    )
    where: Expression | None = setting("Only the entries that meet this belong to the sample.", None)
    cross_section_pb: CrossSection | None = setting("The cross section, with branching ratios.", None)
    sum_of_weights: SumOfWeights | None = setting("The sum of generator weights before any skim.", None)
    expected_yield: ExpectedYield | None = setting(
        "The expected count after `where` and before the preselection.", None, alias="yield"
    )
    normalised: bool = setting("The weights are already expected counts.", False)
    from_regions: dict[Text, Text] = setting("For each target region, the region that it is taken from.", {})
    factor: Factor | None = setting("The weight of each event of the source region.", None)
    subtract: Annotated[list[Text], OneOrMore] | None = setting(
        "The samples or processes to subtract in the source. Omitted: all simulated backgrounds.", None
    )
    closure: tuple[Text, Text] | None = setting(
        "A further target and its source, in which the data test a background from data.", None
    )
    normalise_in: Text | None = setting(
        "The control region whose data normalise this background and the rest of its process.", None
    )
    training: Literal["also", "only", "never"] = setting(
        "`only`: trained on, but in no yield. `never`: in the yields, but not trained on.", "also"
    )
    replaces: Text | None = setting(
        "Makes it an alternative to this sample, which counts only where a systematic names it.", None
    )
    era: Text | None = setting("One of the analysis's `eras`.", None)
    friends: Friends | None = setting("Replaces the analysis's.", None)
    process: Text | None = setting("Samples of one process are stacked and listed together.", None)
    label: Text | None = setting(
        "The name of the process in plots; `$...$` is maths, and ROOT's `#mu` works.", None
    )
    colour: Text | None = setting("The colour of the process, as matplotlib spells it.", None)
    tree: Text | None = setting("Replaces the analysis's `tree`.", None)
    event_id: Annotated[list[Expression], OneOrMore] | None = setting("Replaces the analysis's.", None)
    generator_weight: Expression | None = setting("Replaces the analysis's.", None)
    weights: dict[Text, Expression] = setting(
        "Adds to the analysis's, or replaces those of the same name.", {}
    )
    define: dict[Text, Define] = setting("Adds to the analysis's, or replaces those of the same name.", {})

    @property
    def is_simulated(self) -> bool:
        """Whether the sample is neither data nor built from data."""
        return self.role != "data" and not self.from_regions

    @property
    def is_counted(self) -> bool:
        """Whether the sample is part of the prediction or of the data."""
        return self.training != "only" and self.replaces is None

    @property
    def has_unknown_yield(self) -> bool:
        """Whether only the sample's shapes and efficiencies mean anything."""
        return self.expected_yield == "unknown"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        given = {key for key, value in self.model_dump().items() if value}
        if self.role == "data" and self.training != "also":
            raise ValueError(
                "data is no class; to train on a sideband, make a background with 'from_regions'"
            )
        if self.from_regions:
            if self.role != "background":
                raise ValueError("a sample with 'from_regions' must have 'role: background'")
            _refuse(given, _OF_SIMULATION + _OF_FILES, "a background from data")
            if self.factor is None:
                raise ValueError(
                    "'from_regions' needs a 'factor': a number, an expression or {ratio: [C, D]}"
                )
            return self
        _refuse(given, ("factor", "subtract", "closure"), "a sample without 'from_regions'")
        if not self.files:
            raise ValueError("the sample needs 'files'")
        if self.role == "data":
            _refuse(given, _OF_SIMULATION, "data, which is never weighted")
        else:
            self._check_normalisation(given)
        return self

    @model_validator(mode="after")
    def _predicts_its_closure(self) -> Self:
        if self.closure and self.from_regions.setdefault(*self.closure) != self.closure[1]:
            raise ValueError(f"'closure' and 'from_regions' give {self.closure[0]!r} different sources")
        return self

    def _check_normalisation(self, given: set[str]) -> None:
        stated = [key for key in _NORMALISATIONS if key in given]
        if len(stated) != 1:
            raise ValueError(
                "a simulated sample needs exactly one normalisation: 'cross_section_pb' with "
                f"'sum_of_weights', 'yield', or 'normalised: true'; found {' and '.join(stated) or 'none'}"
                + " (a background from data has 'from_regions' and no files)"
                * (self.role == "background" and not stated)
            )
        if (self.cross_section_pb is None) != (self.sum_of_weights is None):
            raise ValueError(
                "'cross_section_pb' and 'sum_of_weights' go together; the sum is a number, "
                "{tree: Runs, branch: genEventSumw}, {histogram: H, bin: 1}, {per_file: B} or all_entries"
            )
        if self.has_unknown_yield and self.role != "signal":
            raise ValueError("only a signal can have 'yield: unknown'")


def _refuse(given: set[str], keys: tuple[str, ...], subject: str) -> None:
    if found := [repr(key) for key in keys if key in given]:
        raise ValueError(f"remove {', '.join(found)}: it does not apply to {subject}")
