"""Checks of the yields, the cut and the fit."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.config.checks.names import unknown
from evsel.config.cut import CutSettings
from evsel.errors import Problem, suggest


def check_yields(analysis: Analysis) -> Iterator[Problem]:
    """Find what needs a yield that is not known, or cannot be worked out."""
    has_cross_section = any(sample.cross_section_pb is not None for sample in analysis.samples.values())
    if has_cross_section and analysis.luminosity_inv_fb is None:
        message = "is required by 'cross_section_pb'; add it"
        yield Problem(("luminosity_inv_fb",), message, ("luminosity_inv_fb", "eras"))
    lacking = [name for name, sample in analysis.samples.items() if sample.has_unknown_yield]
    if lacking and len(analysis.named("signal")) > 1:
        message = (
            "several signals cannot be mixed without their yields; give each a 'yield' or a cross section"
        )
        yield Problem(("samples", lacking[0], "yield"), message)
    if not (lacking and analysis.classifiers and analysis.cut.merit.needs_yield):
        return
    if analysis.uses_best:
        yield Problem(("use",), "'best' needs a figure of merit; give the signal's yield, or choose punzi")
    if analysis.cut.criterion not in ("efficiency", "threshold"):
        message = (
            f"{analysis.cut.criterion!r} needs the signal's yield, which is unknown; use punzi or efficiency"
        )
        yield Problem(("cut", "criterion"), message, ("cut",))


def check_cut(analysis: Analysis) -> Iterator[Problem]:
    """Find settings of the cut that cannot take effect."""
    if analysis.cut.criterion != "punzi" and analysis.cut.sigma != CutSettings().sigma:
        yield Problem(("cut", "sigma"), "belongs to the criterion punzi; remove it, or choose that", ("cut",))
    if analysis.categories and not (analysis.named("signal") and analysis.named("background")):
        yield Problem(("categories",), "need a signal and a background sample; add them, or remove this")
    if analysis.cut.bins > 1 and not analysis.classifiers:
        yield Problem(("cut", "bins"), "splits a classifier's score, and there is none; remove it")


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
    backgrounds = map(analysis.process_of, analysis.named("background"))
    yield from unknown(("fit", "free"), "background process", fit.free, backgrounds)
