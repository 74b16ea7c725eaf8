"""The settings that a file's layout and the names of its branches suggest."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from evsel.config.placeholders import FILL_IN
from evsel.scaffold.contents import Contents, spelt

_WEIGHT = re.compile(r"(?i)weight|wgt|^w$|^scale_?factor")
_MAIN_WEIGHT = re.compile(r"(?i)(gen(erator)?|mc|event|evt|total)?_?(weight|wgt)(_mc)?(_NOSYS)?|w")
_SUM = re.compile(r"(?i)sum_?(of)?_?w|total.*weight|cutflow|cutbook|metadata")
_CROSS_SECTION = re.compile(r"(?i)xsec|cross_?section")
_RUN = re.compile(r"(?i)run_?(number|num|nr|no|id)?")
_BLOCK = re.compile(r"(?i)lumi(nosity)?_?(block|section)?|ls")
_EVENT = re.compile(r"(?i)(event|evt)_?(number|num|nr|no|id)?")


@dataclass(frozen=True)
class Layout:
    """A kind of file."""

    name: str
    marks: tuple[str, ...] = ()
    """The branches that every such file has."""
    event_id: tuple[str, ...] = ()
    weight: tuple[str, str] | None = None
    """The branch of the generator weight, and its expression."""
    objects: Mapping[str, str] = field(default_factory=dict)
    """The prefix of each usual object."""
    met: tuple[str, ...] = ()
    is_in_mev: bool = False


LAYOUTS = [
    Layout(
        "CMS NanoAOD",
        marks=("run", "luminosityBlock", "event"),
        event_id=("run", "luminosityBlock", "event"),
        weight=("genWeight", "genWeight"),
        objects={"muons": "Muon", "electrons": "Electron", "jets": "Jet"},
        met=("MET_pt", "PuppiMET_pt"),
    ),
    Layout(
        "ATLAS PHYSLITE",
        marks=("EventInfoAuxDyn.eventNumber", "AnalysisJetsAuxDyn.pt"),
        event_id=("EventInfoAuxDyn.runNumber", "EventInfoAuxDyn.eventNumber"),
        weight=("EventInfoAuxDyn.mcEventWeights", "EventInfoAuxDyn.mcEventWeights[0]"),
        objects={name: f"Analysis{name.title()}AuxDyn" for name in ("muons", "electrons", "jets")},
        is_in_mev=True,
    ),
    # Event.Number starts afresh in each file, so it is no id.
    Layout(
        "Delphes",
        marks=("Event.Number", "Event_size"),
        weight=("Event.Weight", "Event.Weight[0]"),
        objects={"muons": "Muon", "electrons": "Electron", "jets": "Jet"},
        met=("MissingET.MET",),
    ),
]
PLAIN = Layout("plain ntuple")


@dataclass(frozen=True)
class Guess:
    """A setting as YAML, or `FILL_IN` where the file does not tell, and what a user should know of it."""

    value: str
    note: str = ""


def layout_of(contents: Contents) -> Layout:
    """The first known layout that fits."""
    return next((each for each in LAYOUTS if set(each.marks) <= set(contents.names)), PLAIN)


def event_id(contents: Contents) -> list[str]:
    """Only with a run: a wrong id would remove data events as copies of one another."""
    if (layout := layout_of(contents)) is not PLAIN:
        return list(layout.event_id)
    runs, blocks, events = (list(filter(p.fullmatch, contents.numbers)) for p in (_RUN, _BLOCK, _EVENT))
    return list(map(spelt, runs + blocks[:1] + events)) if len(runs) == len(events) == 1 else []


def weight_branches(contents: Contents) -> list[str]:
    """The branches that look like a factor on the event."""
    return [name for name in contents.numbers if _WEIGHT.search(name) and not _SUM.search(name)]


def further_weights(contents: Contents) -> list[str]:
    """Those that are not another form of the generator weight."""
    names = weight_branches(contents)
    return [name for name in names if not _MAIN_WEIGHT.fullmatch(name) and not name.startswith("LHEWeight")]


def is_bookkeeping(name: str) -> bool:
    """Whether a branch's name is that of a weight, an id or a number about the sample."""
    is_id = any(pattern.fullmatch(name) for pattern in (_RUN, _BLOCK, _EVENT))
    return is_id or any(pattern.search(name) for pattern in (_WEIGHT, _SUM, _CROSS_SECTION))


def generator_weight(contents: Contents) -> Guess | None:
    """None if nothing looks like a weight."""
    if (known := layout_of(contents).weight) and known[0] in contents.branches:
        return Guess(known[1])
    candidates = weight_branches(contents)
    if len(main := list(filter(_MAIN_WEIGHT.fullmatch, candidates))) == 1:
        return Guess(spelt(main[0]), "guessed from its name")
    if candidates:
        return Guess(FILL_IN, f"1 if there is none; it may be {' or '.join((main or candidates)[:6])}")
    return None


def sum_of_weights(contents: Contents) -> Guess:
    """Taken from the file only where its meaning is certain."""
    runs = contents.trees.get("Runs")
    for name in ("genEventSumw", "genEventSumw_"):
        if runs and name in runs.names:
            return Guess(f"{{tree: Runs, branch: {name}}}")
    if layout_of(contents).name == "Delphes":
        return Guess("all_entries", "right unless the files were skimmed after Delphes")
    places = "".join(f"; perhaps {place}" for place in list(_places_of_sum(contents))[:4])
    return Guess(FILL_IN, f"the number before any skim, or all_entries if nothing was skimmed{places}")


def _places_of_sum(contents: Contents) -> Iterator[str]:
    for tree, source in contents.trees.items():
        if source.n_entries < contents.source.n_entries:
            yield from (f"{{tree: {tree}, branch: {name}}}" for name in source.names if _SUM.search(name))
    yield from (f"{{histogram: {name}, bin: N}}" for name in contents.histograms if _SUM.search(name))
    yield from (f"{{per_file: {name}}}" for name in contents.numbers if _SUM.search(name))


def cross_section(contents: Contents) -> Guess:
    """Never taken from the file, which may hold it in another unit or without a K factor."""
    stored = [name for name in contents.numbers if _CROSS_SECTION.search(name)]
    places = "".join(f"; perhaps {{per_file: {name}}}" for name in stored[:2])
    return Guess(FILL_IN, f"in pb, times branching ratios and filter efficiency{places}")
