"""Checks of settings that refer to one another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.classifiers import BEST, FoldsBy, HeldFold
from evsel.config.consistency import check_consistency
from evsel.config.cut import CutSettings
from evsel.config.estimates import check_estimates
from evsel.config.explore import check_explore
from evsel.config.fit import check_fit
from evsel.config.samples import Ratio, Sample
from evsel.config.slips import find_slips
from evsel.errors import Key, Problem, listing, suggest


def check_references(analysis: Analysis) -> list[Problem]:
    """Find names that nothing defines, and settings that need another."""
    problems = [*_check_training(analysis), *_check_names(analysis), *_check_systematics(analysis)]
    problems += find_slips(analysis)
    problems += _check_calibrations(analysis)
    problems += check_consistency(analysis)
    problems += check_explore(analysis)
    for name, sample in analysis.samples.items():
        if sample.cross_section_pb is not None and analysis.luminosity_inv_fb is None:
            problems.append(Problem(("luminosity_inv_fb",), "is required by 'cross_section_pb'; add it"))
        if sample.from_regions:
            problems += _check_derived(analysis, ("samples", name), sample)
    return [*problems, *check_estimates(analysis), *check_fit(analysis)]


def _unknown(key: Key, what: str, names: Iterable[str], known: Iterable[str]) -> Iterator[Problem]:
    known = list(dict.fromkeys(known))
    for name in names:
        if name not in known:
            yield Problem(key, f"no {what} {name!r}{suggest(name, known)}")


def _check_training(analysis: Analysis) -> Iterator[Problem]:
    regressed = [feature for each in analysis.calibrations.values() for feature in each.features]
    choices = [*analysis.classifiers, BEST] if analysis.classifiers else []
    yield from _unknown(("use",), "classifier", filter(None, [analysis.use]), choices)
    checked = analysis.checks.classifiers
    yield from _unknown(("checks", "classifiers"), "classifier", checked, analysis.classifiers)
    yield from _unknown(
        ("categorical",), "feature", analysis.categorical, [*analysis.all_features, *regressed]
    )
    if analysis.holdout and isinstance(analysis.holdout, HeldFold) != isinstance(analysis.folds, FoldsBy):
        message = "is a share such as 0.2 with a number of folds, and {fold: VALUE} with 'folds: {by: ...}'"
        yield Problem(("holdout",), message)
    for index, feature in enumerate(analysis.features):
        if feature in analysis.features[:index]:
            yield Problem(("features", index), f"{feature!r} is listed twice; remove one")
    unknown = [name for name, sample in analysis.samples.items() if sample.has_unknown_yield]
    if unknown and len(analysis.named("signal")) > 1:
        message = (
            "several signals cannot be mixed without their yields; give each a 'yield' or a cross section"
        )
        yield Problem(("samples", unknown[0], "yield"), message)
    if analysis.cut.criterion != "punzi" and analysis.cut.sigma != CutSettings().sigma:
        yield Problem(("cut", "sigma"), "belongs to the criterion punzi; remove it, or choose that")
    if analysis.categories and not (analysis.named("signal") and analysis.named("background")):
        yield Problem(("categories",), "need a signal and a background sample; add them, or remove this")
    if not analysis.classifiers:
        if analysis.cut.bins > 1:
            yield Problem(("cut", "bins"), "splits a classifier's score, and there is none; remove it")
        return
    if not all(map(analysis.features_of, analysis.classifiers)):
        yield Problem(("classifiers",), "a classifier needs 'features'; list them")
    if not (analysis.trained_on("signal") and analysis.trained_on("background")):
        yield Problem(("classifiers",), "a classifier needs a signal and a background sample to train on")
    elif not (analysis.named("signal") and analysis.named("background")):
        yield Problem(("classifiers",), "the cut needs a signal and a background without 'training: only'")
    if analysis.uses_best and unknown and analysis.cut.merit.needs_yield:
        yield Problem(("use",), "'best' needs a figure of merit; give the signal's yield, or choose punzi")
    for name, classifier in analysis.classifiers.items():
        if classifier.search and classifier.search.metric in ("rmse", "mae"):
            message = "belongs to calibrations; choose auc, log_loss, f1, accuracy or cut"
            yield Problem(("classifiers", name, "search", "metric"), message)
    if (
        unknown
        and analysis.cut.merit.needs_yield
        and analysis.cut.criterion not in ("efficiency", "threshold")
    ):
        message = (
            f"{analysis.cut.criterion!r} needs the signal's yield, which is unknown; use punzi or efficiency"
        )
        yield Problem(("cut", "criterion"), message)


def _check_calibrations(analysis: Analysis) -> Iterator[Problem]:
    simulated = [name for name, sample in analysis.samples.items() if sample.is_simulated]
    taken = {*analysis.objects, *analysis.define, *(n for s in analysis.samples.values() for n in s.define)}
    for name, calibration in analysis.calibrations.items():
        key, known = ("calibrations", name), [*simulated, *map(analysis.process_of, simulated)]
        yield from _unknown((*key, "samples"), "simulated sample or process", calibration.samples, known)
        if not simulated:
            yield Problem(key, "needs a simulated sample to train on; add one")
        if name in taken or name == "score" or not name.isidentifier():
            yield Problem(key, "becomes a variable, so it needs a new name of letters, digits and '_'")


def _check_names(analysis: Analysis) -> Iterator[Problem]:
    for name in analysis.objects:
        owners: list[Key] = [
            ("samples", key) for key, each in analysis.samples.items() if name in each.define
        ]
        for key in [(), *owners] if name in analysis.define else owners:
            yield Problem((*key, "define", name), "is also the name of an object; rename one")
    if "all" in analysis.preselection:
        yield Problem(("preselection", "all"), "'all' names the first row of the cutflow; rename the cut")
    for name in analysis.regions if SIGNAL_REGION not in analysis.regions else ():
        if name.lower() == SIGNAL_REGION:
            yield Problem(("regions", name), "would be a control region; the signal region is 'signal'")
    weighted: dict[Key, Mapping[str, str]] = {(): analysis.weights}
    weighted |= {("samples", name): sample.weights for name, sample in analysis.samples.items()}
    for key, weights in weighted.items():
        if "generator_weight" in weights:
            yield Problem(
                (*key, "weights", "generator_weight"), "is a key of its own; move it out of 'weights'"
            )
    if analysis.blinding == "expression" and SIGNAL_REGION not in analysis.all_regions:
        yield Problem(("blind",), "blinding acts in the signal region; add 'signal' under 'regions'")
    for process, names in analysis.processes.items():
        if process == "data" and not analysis.named("data"):
            message = "'data' names the observed events; give this sample or its process another name"
            yield Problem(("samples", names[0]), message)
        if len({analysis.samples[name].role for name in names}) > 1:
            message = (
                f"the process {process!r} mixes roles ({listing(names)}); give each role its own process"
            )
            yield Problem(("samples", names[-1], "process"), message)


def _check_systematics(analysis: Analysis) -> Iterator[Problem]:
    for name, systematic in analysis.systematics.items():
        key = ("systematics", name, "samples")
        known = [*analysis.counted, *analysis.processes]
        yield from _unknown(key, "sample or process", systematic.samples or [], known)
        for touched in analysis.touched_by(systematic):
            sample = analysis.samples[touched]
            if sample.role == "data":
                yield Problem(key, f"{touched!r} is data, which no systematic touches; remove it")
            elif sample.from_regions and systematic.scale is None:
                yield Problem(key, f"{touched!r} is built from data, so only a 'scale' can name it")


def _check_derived(analysis: Analysis, key: Key, sample: Sample) -> Iterator[Problem]:
    regions = analysis.all_regions
    if not analysis.named("data"):
        yield Problem((*key, "from_regions"), "a background from data needs a sample with 'role: data'")
    for target, source in sample.from_regions.items():
        at = (*key, "closure") if (target, source) == sample.closure else (*key, "from_regions", target)
        yield from _unknown(at, "region", [target, source], regions)
        if source in (SIGNAL_REGION, target):
            message = (
                f"the source cannot be {source!r}; write 'target: source', with a control region as source"
            )
            yield Problem(at, message)
    if isinstance(sample.factor, Ratio):
        controls = [name for name in regions if name != SIGNAL_REGION]
        yield from _unknown((*key, "factor"), "control region", sample.factor.ratio, controls)
        if len(set(sample.factor.ratio)) == 1:
            yield Problem((*key, "factor"), "the ratio of a region to itself is 1; name two regions")
    simulated = [name for name, other in analysis.counted.items() if other.is_simulated]
    known = [*simulated, *map(analysis.process_of, simulated)]
    yield from _unknown((*key, "subtract"), "simulated sample or process", sample.subtract or [], known)
    for name in analysis.subtracted_from(sample):
        if not analysis.samples[name].is_simulated or analysis.samples[name].has_unknown_yield:
            yield Problem((*key, "subtract"), f"{name!r} is not simulation of known yield; remove it")
