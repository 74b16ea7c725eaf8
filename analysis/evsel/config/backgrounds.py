"""Settings of the backgrounds that data correct or replace."""

from __future__ import annotations

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import model_validator

from evsel.config.base import Expression, Model, Number, OneOrMore, Text, Whole, setting


class Sidebands(Model):
    """Weights that carry the events of sidebands into the window between or beside them."""

    extrapolate: Expression = setting("The variable, such as a mass.")
    ranges: list[tuple[Number, Number]] = setting(
        "The sidebands: the ranges that the source region covers.", alias="from", min_length=1, max_length=20
    )
    into: tuple[Number, Number] = setting("The window: the range that the target region covers.")
    shape: Literal["exponential", "polynomial"] = setting(
        "The background's form. `exponential` is a fitted exponential times a polynomial.", "exponential"
    )
    degree: Whole = setting("The degree of the polynomial.", 1, ge=0, le=4)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ranges = sorted([*self.ranges, self.into])
        for low, high in ranges:
            if low >= high:
                raise ValueError(f"the range [{low:g}, {high:g}] must rise")
        for (low, high), (start, stop) in pairwise(ranges):
            if start < high:
                raise ValueError(
                    f"the ranges [{low:g}, {high:g}] and [{start:g}, {stop:g}] overlap; "
                    "the sidebands and the window must be apart"
                )
        if self.shape == "exponential" and self.degree == 0:
            raise ValueError("an exponential needs 'degree' 1 or more, which carries the error of its slope")
        return self


class Reweight(Model):
    """Weights that give some simulated samples the shape of the data in a control region."""

    region: Text = setting("The control region.")
    samples: Annotated[list[Text], OneOrMore] = setting("The samples or processes to reweight.", min_length=1)
    variables: Annotated[list[Expression], OneOrMore] = setting(
        "What the weights depend on: names or expressions.", min_length=1
    )


class Reweighting(Model):
    """The keys of an analysis that say how data correct the shapes of the simulation."""

    reweight: dict[Text, Reweight] = setting("Reweightings of simulation to data, applied in order.", {})
