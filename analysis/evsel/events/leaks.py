"""Features that give the answer away, as far as their expressions show it."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.errors import Problem, listing
from evsel.events import columns
from evsel.events.program import Program
from evsel.events.recipe import GENERATOR_WEIGHT
from evsel.expressions.graph import ELEMENTWISE, Node, branches_of


def can_leak(analysis: Analysis) -> bool:
    """Whether `find_leaks` has anything to check."""
    return bool(analysis.classifiers)


def find_leaks(analysis: Analysis, program: Program) -> Iterator[Problem]:
    """Features that use a weight or an id, or that tell a background's source region from its target."""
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
            cuts = [program.nominal.decisions.get(columns.region(region)) for region in (target, source)]
            conditions = [set(conjuncts(cut.node)) if cut else set() for cut in cuts]
            for condition in conditions[0] ^ conditions[1]:
                if used := _determining(condition, nodes):
                    yield Problem(
                        ("samples", name, "from_regions", target), tells_regions_apart(used, source, target)
                    )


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
