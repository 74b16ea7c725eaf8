"""The exports of a run. Nothing heavy is imported for those that are not asked for."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from functools import partial

from evsel.errors import SettingsError
from evsel.records.result import Result
from evsel.report.sections.model import Section
from evsel.steps.plan import Plan

_NEEDS = {"hepdata": ["hepdata_lib"], "onnx": ["onnx", "onnxruntime"]}


def export_sections(plan: Plan, result: Result) -> Iterator[Section]:
    """The sections that write the exports. Whatever is refused is refused before any file is written."""
    wanted = dict.fromkeys(plan.analysis.export)
    for kind in wanted:
        if absent := [name for name in _NEEDS.get(kind, []) if not importlib.util.find_spec(name)]:
            raise SettingsError.at(("export",), f"{kind} needs more: pip install {' '.join(absent)}")
    if not wanted.keys() - {"hepdata"}:
        return
    from evsel.steps.exports.decided import decided_events

    events = decided_events(plan, {name: each.cut for name, each in result.classifiers.items()})
    if "events" in wanted:
        from evsel.steps.exports.events import write_events

        yield Section("Events", [], exports={"events": partial(write_events, events, result.use)})
    if kinds := [kind for kind in wanted if kind in ("xgboost", "onnx")]:
        from evsel.steps.exports.models import section

        yield section(plan, result, events, kinds)
