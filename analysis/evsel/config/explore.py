"""Settings of projections, clusters and the search for anomalies."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from evsel.config.base import Expression, Model, OneOrMore, Positive, Text, Whole, setting
from evsel.config.methods import METHODS, Method
from evsel.errors import Key

if TYPE_CHECKING:
    from evsel.config.analysis import Analysis

FEWEST_EVENTS = 10
_RUN = re.compile(r"(.*[._])?run(_?n(um(ber)?|r|o))?", re.IGNORECASE)


class Scope(Model):
    """The events and the values that are explored."""

    samples: Annotated[list[Text], OneOrMore] = setting("Samples or processes. Omitted: all with files.", [])
    region: Text | None = setting("Omitted: the signal region, or else the first.", None)
    features: list[Expression] = setting("Omitted: the analysis's.", [])
    scaler: Literal["standard", "robust", "minmax", "none"] = setting("How they are scaled.", "standard")
    balance: bool = setting("Gives each process the same weight, so that a rare one shows.", False)
    score: Text | None = setting("A classifier whose score also colours each projection.", None)
    run: Text | None = setting(
        "The part of `event_id` by which anomalies in data are counted. Omitted: one named like `run`.", None
    )
    flagged: Annotated[Positive, Field(le=0.5)] = setting("The share that counts as anomalous.", 0.01)
    top: Whole = setting("The length of the table of anomalies.", 20, ge=1, le=10_000)


class Exploration(Scope):
    """One method. It takes from `explore` each key of that block which it does not set itself."""

    method: Text | None = setting(f"{', '.join(f'`{name}`' for name in METHODS)}. Omitted: its name.", None)
    params: dict[str, Any] = setting("Parameters that replace the method's defaults.", {})
    max_events: Whole | None = setting(
        "The size of the subsample. Omitted: by method.", None, ge=FEWEST_EVENTS
    )

    @property
    def kind(self) -> Method:
        """The row of the table of methods."""
        return METHODS[self.method or ""]


class Explore(Scope):
    """Projections, clusters and anomalies."""

    methods: dict[Text, Exploration] = setting("By name; or a list of methods.", min_length=1)

    @field_validator("methods", mode="before")
    @classmethod
    def _from_names(cls, given: Any) -> Any:
        names = [given] if isinstance(given, str) and given else given
        return {str(name): {} for name in names} if isinstance(names, list) else given

    @model_validator(mode="after")
    def _hands_down(self) -> Self:
        # Here, because a snapshot of the settings no longer tells a default from a given value.
        for name, own in self.methods.items():
            shared = {key: getattr(self, key) for key in Scope.model_fields.keys() - own.model_fields_set}
            self.methods[name] = own.model_copy(update=shared | {"method": own.method or name})
        return self

    def key_of(self, name: str, setting: str) -> Key:
        """Where a setting of a method is written."""
        is_shared = getattr(self.methods[name], setting) == getattr(self, setting)
        return ("explore", setting) if is_shared else ("explore", "methods", name, setting)


class Exploring(Model):
    """The key of an analysis that asks for exploration."""

    explore: Explore | None = setting("Projections, clusters and anomalies.", None)

    @property
    def explorations(self) -> dict[str, Exploration]:
        """The methods by name."""
        return self.explore.methods if self.explore else {}

    @property
    def explored_keys(self) -> dict[str, Key]:
        """The features that `explore` lists, each with its setting. They are stored, but not plotted."""
        return {
            text: (*self.explore.key_of(name, "features"), index)
            for name, each in self.explorations.items()
            for index, text in enumerate(each.features)
            if self.explore
        }


def explored_samples(analysis: Analysis, exploration: Exploration) -> list[str]:
    """The samples that a method looks at."""
    if exploration.samples:
        return analysis.expand(exploration.samples)
    return [name for name, sample in analysis.counted.items() if sample.files]


def needs_scores(analysis: Analysis, exploration: Exploration) -> bool:
    """Whether a method must wait for the classifiers."""
    return bool(exploration.score) or analysis.blinding == "above_cut"


def run_of(analysis: Analysis, exploration: Exploration, sample: str) -> str | None:
    """The part of a data sample's id that is the run."""
    return exploration.run or next(filter(_RUN.fullmatch, analysis.ids_of(sample)), None)
