"""Settings of the uncertainties of the simulation."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import model_validator

from evsel.config.base import Expression, Model, Number, OneOrMore, Text, setting


class Systematic(Model):
    """An uncertainty of the simulation. It has `scale`, or one or both of `up` and `down`."""

    scale: Number | None = setting("The relative change of the yields.", None, gt=-1, le=1)
    up: dict[Text, Expression] | None = setting(
        "Expressions that replace a branch, a `define` or a named weight.", None, min_length=1
    )
    down: dict[Text, Expression] | None = setting(
        "The same for the other side. A side that is omitted mirrors the other.", None, min_length=1
    )
    samples: Annotated[list[Text], OneOrMore] | None = setting(
        "The samples or processes that it touches. Omitted: all simulation.", None, min_length=1
    )

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if (self.scale is None) == (self.up is None and self.down is None):
            raise ValueError("a systematic needs either 'scale', or 'up' and 'down'")
        return self


class Varying(Model):
    """The keys of an analysis that say what is varied."""

    systematics: dict[Text, Systematic] = setting("Uncertainties of the simulation.", {})
