"""Settings of the uncertainties of the simulation."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, Tag, model_validator

from evsel.config.base import Expression, Model, Number, OneOrMore, Text, Whole, setting, variant

MAX_INDEX = 2000


def _with_ranges_spelt_out(value: Any) -> list[Any]:
    indices: list[Any] = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if not isinstance(item, str):
            indices.append(item)
            continue
        ends = re.fullmatch(r"\s*(\d{1,9})\s*-\s*(\d{1,9})\s*", item, re.ASCII)
        if not ends or not int(ends[1]) <= int(ends[2]) <= MAX_INDEX:
            raise ValueError(
                f"should be an index or a rising range such as 1-100, up to {MAX_INDEX}, but is {item!r:.40}"
            )
        indices += range(int(ends[1]), int(ends[2]) + 1)
        if len(indices) > MAX_INDEX + 1:
            raise ValueError("lists an index twice; list each once")
    return indices


Indices = Annotated[
    list[Annotated[Whole, Field(ge=0, le=MAX_INDEX)]], BeforeValidator(_with_ranges_spelt_out)
]


class MemberSums(Model):
    """The totals of an envelope's members before any skim, from a bookkeeping tree in each file."""

    tree: Text = setting("The tree, such as `Runs`.")
    branch: Text = setting("The list of each member's total over the nominal one, such as `LHEScaleSumw`.")
    times: Text = setting("The branch with that nominal total, such as `genEventSumw`.")


KeepTotal = Annotated[
    Annotated[bool, Tag("<flag")] | Annotated[MemberSums, Tag("<tree")],
    variant(lambda value: "tree" if isinstance(value, dict) else "flag"),
]


class Systematic(Model):
    """An uncertainty of the simulation.

    It has `scale`; or `up`, `down` or both; or `up_sample`, `down_sample` or both; or `envelope`.
    """

    scale: Number | None = setting("The relative change of the yields.", None, gt=-1, le=1)
    up: dict[Text, Expression] | None = setting(
        "Expressions that replace a branch, a `define` or a named weight.", None, min_length=1
    )
    down: dict[Text, Expression] | None = setting(
        "The same for the other side. A side that is omitted mirrors the other.", None, min_length=1
    )
    up_sample: Annotated[list[Text], OneOrMore] = setting(
        "Alternative samples. Each takes the place of the sample that it `replaces`.", []
    )
    down_sample: Annotated[list[Text], OneOrMore] = setting(
        "The same for the other side. A side that is omitted mirrors the other.", []
    )
    envelope: Expression | None = setting(
        "A list of factors on each event's weight, such as `LHEScaleWeight`.", None
    )
    indices: Indices = setting("The members of the envelope, counted from 0; `1-100` is a range.", [])
    combine: Literal["max", "rms", "hessian", "hessian_pairs"] | None = setting(
        "How the members make one uncertainty.", None
    )
    keep_total: KeepTotal = setting(
        "Rescales each member to the nominal total before the preselection.", False
    )
    samples: Annotated[list[Text], OneOrMore] | None = setting(
        "The samples or processes that it touches. Omitted: all simulation.", None, min_length=1
    )
    eras: Annotated[list[Text], OneOrMore] | None = setting(
        "Only samples of these eras are touched. Omitted: all eras, fully correlated.", None, min_length=1
    )

    @property
    def alternatives(self) -> list[str]:
        """The names of the alternative samples that it uses."""
        return [*self.up_sample, *self.down_sample]

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        kinds = [self.scale is not None, self.up or self.down, self.alternatives, self.envelope]
        if sum(map(bool, kinds)) != 1:
            raise ValueError(
                "a systematic needs either 'scale', or 'up' and 'down', or 'up_sample' and 'down_sample', "
                "or 'envelope'"
            )
        if self.alternatives and (self.samples or self.eras):
            raise ValueError("the alternative samples say what is touched; remove 'samples' and 'eras'")
        if any(len(set(names)) < len(names) for names in (self.up_sample, self.down_sample)):
            raise ValueError("lists a sample twice on one side; list each once")
        if self.envelope:
            self._check_envelope()
        elif self.indices or self.combine or self.keep_total:
            raise ValueError("'indices', 'combine' and 'keep_total' belong to 'envelope'; remove them")
        return self

    def _check_envelope(self) -> None:
        if not (self.indices and self.combine):
            raise ValueError(
                "an envelope needs 'indices', such as [0, 1, 3, 5, 7, 8] or 1-100, and 'combine': "
                "max, rms, hessian or hessian_pairs"
            )
        if len(set(self.indices)) < len(self.indices):
            raise ValueError("'indices' lists an index twice; list each once")
        if self.combine == "hessian_pairs" and len(self.indices) % 2:
            raise ValueError("'hessian_pairs' needs an even number of indices; leave out the central member")


class Varying(Model):
    """The keys of an analysis that say what is varied."""

    systematics: dict[Text, Systematic] = setting("Uncertainties of the simulation.", {})
