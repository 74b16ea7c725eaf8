"""Settings of the periods of data taking, and of the files that correct and certify events."""

from __future__ import annotations

import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from evsel.config.base import Expression, Model, Positive, Text, setting
from evsel.config.selection import Define
from evsel.errors import Key

GOOD_LUMINOSITY = "good luminosity"
"""The row of the cutflow."""


class Correction(Model):
    """One correction of a correctionlib file. Expressions call it as a function of its inputs, in order."""

    file: Text = setting("The `.json` or `.json.gz` file.")
    key: Text | None = setting("The name in the file. May be omitted where the file holds only one.", None)


class GoodLuminosity(Model):
    """The certified luminosity blocks. A plain path stands for `file`."""

    file: Text = setting('A JSON file of the form `{"RUN": [[FIRST, LAST], ...]}`.')
    run: Expression = setting("The run of an event.", "run")
    block: Expression = setting("The luminosity block of an event.", "luminosityBlock")


def _as_block(value: Any) -> Any:
    return {"file": value} if isinstance(value, str) and value else value


Certified = Annotated[GoodLuminosity, BeforeValidator(_as_block)]


class Era(Model):
    """A period of data taking. Its names add to the analysis's or replace them, and yield to a sample's."""

    luminosity_inv_fb: Positive = setting("The integrated luminosity of the era.")
    define: dict[Text, Define] = setting("Named expressions, or Python functions.", {})
    weights: dict[Text, Expression] = setting("Named factors of simulation.", {})
    corrections: dict[Text, Correction] = setting("Functions from correctionlib files.", {})
    good_luminosity: Certified | None = setting("Replaces the analysis's.", None)


class Recorded(Model):
    """The keys of an analysis that describe the data taking."""

    luminosity_inv_fb: Positive | None = setting("The integrated luminosity. With `eras`, their sum.", None)
    eras: dict[Text, Era] = setting("Periods of data taking. Each sample with files then has an `era`.", {})
    corrections: dict[Text, Correction] = setting("Functions from correctionlib files.", {})
    good_luminosity: Certified | None = setting("Keeps only the data of certified luminosity blocks.", None)

    @property
    def luminosity_of_eras(self) -> float:
        """The sum of the eras' luminosities."""
        return math.fsum(era.luminosity_inv_fb for era in self.eras.values())

    @property
    def with_eras(self) -> dict[Key, Self | Era]:
        """The analysis and each of its eras, by their keys."""
        return {(): self, **{("eras", name): era for name, era in self.eras.items()}}

    @property
    def certifies_data(self) -> bool:
        """Whether the cutflow starts with the good luminosity."""
        return any(block.good_luminosity for block in self.with_eras.values())

    @model_validator(mode="after")
    def _add_up_luminosity(self) -> Self:
        if self.eras and self.luminosity_inv_fb is None:
            object.__setattr__(self, "luminosity_inv_fb", self.luminosity_of_eras)
        return self
