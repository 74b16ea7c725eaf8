"""The labels, colours and style that the settings give to plots."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from evsel.config.analysis import Analysis, Variable
from evsel.config.cut import CriterionName
from evsel.config.samples import Role
from evsel.errors import Key, Problem, suggest
from evsel.report.labels import literal, shortened, spans
from evsel.report.tlatex import from_root

SCORE = "score"
PETROFF = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
"""Ten colours that stay distinct under colour-vision deficiencies (Petroff, arXiv:2107.02270)."""
BLUE, ORANGE, RED, GREY, PURPLE = PETROFF[:5]


@dataclass(frozen=True)
class Process:
    """How one process is shown."""

    label: str
    colour: str
    role: Role
    has_unknown_yield: bool = False


@dataclass(frozen=True)
class Axis:
    """How one variable is shown. `unit` is empty if it has none."""

    label: str
    unit: str = ""
    log: bool | None = None

    @property
    def title(self) -> str:
        """The label with its unit."""
        return f"{self.label} [{self.unit}]" if self.unit else self.label


@dataclass(frozen=True)
class Look:
    """All that a plot takes from the settings. Every string but the keys is a label."""

    style: str = "plain"
    experiment: str = ""
    status: str = ""
    luminosity_inv_fb: float | None = None
    energy_tev: float | None = None
    processes: dict[str, Process] = field(default_factory=dict)
    variables: dict[str, Axis] = field(default_factory=dict)
    criterion: CriterionName = "s_over_sqrt_b"

    @classmethod
    def of(cls, analysis: Analysis) -> Look:
        """Collect the look of an analysis."""
        plots = analysis.plots
        return cls(
            style=plots.style,
            experiment=literal(plots.experiment or ("" if plots.style == "plain" else plots.style)),
            status=from_root(plots.label or ""),
            luminosity_inv_fb=analysis.luminosity_inv_fb,
            energy_tev=plots.energy_tev,
            processes=_processes(analysis),
            variables={name: _axis(name, variable) for name, variable in analysis.variables.items()},
            criterion=analysis.cut.criterion,
        )

    def only(
        self, *, variables: Iterable[str] = (), processes: Iterable[str] = (), criterion: bool = False
    ) -> Look:
        """Keep the style and what is named, so that an edit to the rest does not redraw a plot."""
        return replace(
            self,
            processes={name: self.processes[name] for name in processes if name in self.processes},
            variables={name: self.variables[name] for name in variables if name in self.variables},
            criterion=self.criterion if criterion else Look.criterion,
        )

    def axis(self, variable: str, *, is_score: bool = False) -> Axis:
        """The axis of a variable, or of the score of the classifier of that name."""
        if not is_score:
            return self.variables.get(variable) or _axis(variable, Variable.model_construct())
        axis = self.axis(SCORE)
        name = literal(variable)
        return replace(axis, label=f"{name} score" if axis.label == SCORE else f"{axis.label} ({name})")


def palette(first: Iterable[str] = ()) -> Iterator[str]:
    """Give colours without end: `first`, the rest of Petroff's, then ever paler tints of them."""
    colours = list(dict.fromkeys([*first, *PETROFF]))
    for lap in count():
        for colour in colours:
            channels = (round(255 - (255 - value) * 0.5**lap) for value in bytes.fromhex(colour[1:]))
            yield f"#{bytes(channels).hex()}"


def check_look(analysis: Analysis) -> list[Problem]:
    """Find the colours and the maths in labels that matplotlib would refuse."""
    labels: dict[Key, str | None] = {("plots", "label"): analysis.plots.label}
    labels |= {("samples", name, "label"): sample.label for name, sample in analysis.samples.items()}
    for name, variable in analysis.variables.items():
        labels |= {("variables", name, "label"): variable.label, ("variables", name, "unit"): variable.unit}
    faults = {key: _fault_of_label(label) for key, label in labels.items() if label}
    for name, sample in analysis.samples.items():
        if sample.colour:
            faults["samples", name, "colour"] = _fault_of_colour(sample.colour)
    return [Problem(key, fault) for key, fault in faults.items() if fault]


def _fault_of_label(label: str) -> str | None:
    if any(re.search(r"[\a-\r\x1b\x85]\w", maths) for maths in label.split("$")[1:-1:2]):
        return "in double quotes, YAML reads the \\t of \\tau as a tab, and so on; use single quotes"
    for maths in (span.text for span in spans(from_root(label)) if span.is_maths):
        from matplotlib.mathtext import MathTextParser

        try:
            MathTextParser("path").parse(f"${maths}$")
        except ValueError as error:
            reason = re.sub(r"^\w+Exception: |(, found .*)?\s*\(at char.*", "", str(error).splitlines()[-1])
            return f"cannot typeset ${maths}$ ({reason}); mend the maths, or write \\$ for a dollar sign"
    return None


def _fault_of_colour(colour: str) -> str | None:
    if re.fullmatch("#[0-9a-fA-F]{6}", colour):
        return None
    from matplotlib.colors import CSS4_COLORS, is_color_like

    if is_color_like(colour):
        return None
    return f"{colour!r} is not a colour such as '#3f90da' or 'teal'{suggest(colour, CSS4_COLORS)}"


def _axis(name: str, variable: Variable) -> Axis:
    label = from_root(variable.label) if variable.label else literal(shortened(name))
    return Axis(label, from_root(variable.unit or ""), variable.log)


def _processes(analysis: Analysis) -> dict[str, Process]:
    members = {name: [analysis.samples[s] for s in names] for name, names in analysis.processes.items()}

    def given(name: str, key: Literal["label", "colour"]) -> str | None:
        return next(filter(None, (getattr(sample, key) for sample in members[name])), None)

    colours = {name: colour for name in members if (colour := given(name, "colour"))}
    # Signals choose first, so that they get the strong colours.
    for role, first in (("signal", (RED, PURPLE)), ("background", ())):
        free = (colour for colour in palette(first) if colour not in map(str.lower, colours.values()))
        for name, samples in members.items():
            if samples[0].role == role and name not in colours:
                colours[name] = next(free)
    return {
        name: Process(
            from_root(given(name, "label") or "") or literal("Data" if samples[0].role == "data" else name),
            colours.get(name, "black"),
            samples[0].role,
            any(sample.has_unknown_yield for sample in samples),
        )
        for name, samples in members.items()
    }
