"""Features that give the answer away, as far as their expressions show it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.errors import Key, Problem, listing
from evsel.events import columns
from evsel.events.recipe import GENERATOR_WEIGHT
from evsel.expressions.graph import ELEMENTWISE, Node, branches_of

if TYPE_CHECKING:
    from evsel.events.reading.program import Program


def find_leaks(analysis: Analysis, program: Program) -> Iterator[Problem]:
    """Features that use a weight or an id, or that tell a background's source region from its target."""
    decisions = {name: bound.node for name, bound in program.nominal.decisions.items()}
    yield from dividing_cuts(analysis, decisions)
    if not analysis.classifiers:
        return
    values = program.nominal.values
    names = [
        *analysis.all_features,
        *(name for each in analysis.calibrations.values() for name in each.features),
    ]
    features = {name: values[columns.value(name)] for name in names if columns.value(name) in values}
    forbidden = {
        branch: "a weight"
        for name, bound in program.nominal.weights.items()
        if name == GENERATOR_WEIGHT or _is_product_of_branches(bound.node)
        for branch in branches_of([bound.node])
    } | dict.fromkeys(branches_of(bound.node for bound in program.ids), "the event's id")
    for feature in features.values():
        for branch in sorted(forbidden.keys() & branches_of([feature.node])):
            message = (
                f"uses {branch!r}, which is {forbidden[branch]} and tells "
                "the samples apart; remove the feature"
            )
            yield Problem(feature.key, message)
    nodes = {feature.node: name for name, feature in features.items()}
    for name, sample in analysis.samples.items():
        for target, source in sample.from_regions.items():
            for condition in _differences(decisions, target, source):
                if used := _determining(condition, nodes):
                    yield Problem(
                        ("samples", name, "from_regions", target), tells_regions_apart(used, source, target)
                    )


def dividing_cuts(analysis: Analysis, decisions: Mapping[str, Node]) -> Iterator[Problem]:
    """Categories, or a `blind`, that cut on what tells a background's source from the signal region."""
    cuts: dict[Key, str] = {("categories", name): columns.category(name) for name in analysis.categories}
    cuts[("blind",)] = columns.BLIND
    for name, sample in analysis.counted.items():
        source = sample.from_regions.get(SIGNAL_REGION)
        telling = list(map(_inputs, _differences(decisions, SIGNAL_REGION, source))) if source else []
        for key, column in cuts.items():
            node = decisions.get(column)
            if node and any(used and used in telling for used in map(_inputs, _conditions(node))):
                message = (
                    f"cuts on what tells {source!r} from 'signal', and the events of {name!r} keep their "
                    f"values from {source!r}, so it would divide them wrongly; use another variable"
                )
                yield Problem(key, message)


def tells_regions_apart(features: set[str], source: str, target: str) -> str:
    """The message for features that make a background from data unlike the events that it stands for."""
    return (
        f"the feature(s) {listing(sorted(features))} tell {source!r} "
        f"from {target!r}, so the classifier would "
        "reject this background for free; remove them from 'features'"
    )


def _is_product_of_branches(node: Node) -> bool:
    """A stored weight, unlike a scale factor that is a function of the kinematics."""
    if node.op == "arithmetic" and node.detail in ("*", "/"):
        return all(_is_product_of_branches(arg) for arg in node.args)
    return node.op in ("branch", "constant")


def conjuncts(node: Node) -> Iterator[Node]:
    """The conditions that must all hold."""
    if node.op != "and":
        yield node
    else:
        for arg in node.args:
            yield from conjuncts(arg)


def _differences(decisions: Mapping[str, Node], *regions: str) -> set[Node]:
    """The conditions that only one of two regions has. None are known if only one uses a calibration."""
    first, second = (decisions.get(columns.region(region)) for region in regions)
    return set(conjuncts(first)) ^ set(conjuncts(second)) if first and second else set()


def _conditions(node: Node) -> Iterator[Node]:
    if node.op not in ("and", "or", "not"):
        yield node
    else:
        for arg in node.args:
            yield from _conditions(arg)


def _inputs(node: Node) -> set[Node]:
    """The branches, reductions and the like, of which a node is a plain function."""
    seen, pending = set(), [node]
    while pending:
        if (part := pending.pop()) not in seen:
            seen.add(part)
            pending += part.args if part.op in ELEMENTWISE else ()
    return {part for part in seen if part.op not in ELEMENTWISE and not part.is_constant}


def _determining(node: Node, features: dict[Node, str]) -> set[str] | None:
    """The features that fix a node's value; None if they do not."""
    if node in features:
        return {features[node]}
    if node.is_constant:
        return set()
    if node.op not in ELEMENTWISE:
        return None
    used: set[str] = set()
    for arg in dict.fromkeys(node.args):
        if (part := _determining(arg, features)) is None:
            return None
        used |= part
    return used
