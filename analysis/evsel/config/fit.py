"""Settings of the fit to a variable."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from evsel.config.base import Expression, Model, OneOrMore, Text, setting
from evsel.errors import Problem, suggest

if TYPE_CHECKING:
    from evsel.config.analysis import Analysis


class FitSettings(Model):
    """A fit of the signal strength to the distribution of a variable."""

    variable: Expression = setting("A key of `variables`, which gives the bins.")
    free: Annotated[list[Text], OneOrMore] = setting(
        "Background processes whose yield the fit finds from the data.", []
    )


class Fitting(Model):
    """The key of an analysis that says what it fits."""

    fit: FitSettings | None = setting("Fits a variable. Omitted: counts the events that pass.", None)


def check_fit(analysis: Analysis) -> Iterator[Problem]:
    """Find what `fit` needs and lacks."""
    if (fit := analysis.fit) is None:
        return
    if not (analysis.named("signal") and analysis.named("background")):
        yield Problem(("fit",), "needs a signal and a background sample; add them, or remove it")
    if any(sample.has_unknown_yield for sample in analysis.samples.values()):
        yield Problem(
            ("fit",), "needs the signal's yield, which is unknown; give one, as the unit of strength"
        )
    variable = analysis.variables.get(fit.variable)
    if fit.variable == "score":
        yield Problem(("fit", "variable"), "the score is binned by 'cut: {bins: N}'; use that instead")
    elif variable is None:
        message = f"list {fit.variable!r} under 'variables', with its bins"
        yield Problem(("fit", "variable"), message + suggest(fit.variable, analysis.variables))
    elif not (variable.range or isinstance(variable.bins, list)):
        yield Problem(("variables", fit.variable), "is fitted, so it needs a 'range', or edges under 'bins'")
    backgrounds = list(dict.fromkeys(map(analysis.process_of, analysis.named("background"))))
    for name in fit.free:
        if name not in backgrounds:
            yield Problem(("fit", "free"), f"no background process {name!r}{suggest(name, backgrounds)}")
