"""Settings of the fit to a variable."""

from __future__ import annotations

from typing import Annotated

from evsel.config.base import Expression, Model, OneOrMore, Text, setting


class FitSettings(Model):
    """A fit of the signal strength to the distribution of a variable."""

    variable: Expression = setting("A key of `variables`, which gives the bins.")
    free: Annotated[list[Text], OneOrMore] = setting(
        "Background processes whose yield the fit finds from the data.", []
    )


class Fitting(Model):
    """The key of an analysis that says what it fits."""

    fit: FitSettings | None = setting("Fits a variable. Omitted: counts the events that pass.", None)
