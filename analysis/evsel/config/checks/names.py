"""Checks of the names that users give, and of those that they refer to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.samples import Sample
from evsel.errors import Key, Problem, listing, suggest


def unknown(
    key: Key, what: str, names: Iterable[str], known: Iterable[str], echoes: tuple[str, ...] = ()
) -> Iterator[Problem]:
    """A problem for each name that nothing defines, with the nearest that exists."""
    known = list(dict.fromkeys(known))
    for name in names:
        if name not in known:
            yield Problem(key, f"no {what} {name!r}{suggest(name, known)}", echoes)


def simulated_names(analysis: Analysis, samples: Mapping[str, Sample]) -> list[str]:
    """The names of the simulated ones among these samples, and of their processes."""
    simulated = [name for name, sample in samples.items() if sample.is_simulated]
    return [*simulated, *map(analysis.process_of, simulated)]


def check_names(analysis: Analysis) -> Iterator[Problem]:
    """Find names that are taken, or that would not mean what they say."""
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
