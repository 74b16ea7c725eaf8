"""The schema for editors accepts what the loader accepts, and marks misspelt keys and values."""

import json

import pytest
from jsonschema import Draft7Validator

from evsel.config.loader import load_settings
from evsel.config.schema import analysis_schema, samples_schema
from evsel.config.yamlfile import parse_yaml, read_yaml
from harness import ROOT

ANALYSIS, SAMPLES = (Draft7Validator(json.loads(schema())) for schema in (analysis_schema, samples_schema))
BASE = """\
name: base
samples: {s: {role: signal, files: s.root, yield: 1}, b: {role: background, files: b.root, yield: 9}}
features: [x]
classifiers: {bdt: {model: boosting}}
"""


def as_in_an_editor(value):
    """There, a key with nothing after it is null."""
    if isinstance(value, dict):
        return {key: as_in_an_editor(inner) for key, inner in value.items()}
    return None if value == "" else value


def test_the_projects_own_files():
    for validator, folder in ((ANALYSIS, "configs"), (SAMPLES, "samples")):
        validator.check_schema(validator.schema)
        for path in (ROOT / folder).rglob("*.yaml"):
            validator.validate(as_in_an_editor(read_yaml(path)[0]))


@pytest.mark.parametrize(
    "text",
    [
        "name: 2018\nseed: '3'\nluminosity_inv_fb: '1e-3'",
        "event_id: event\nmissing: -999\nplots: {formats: png}",
        "missing: {x: -1, y: [1, 2]}\ndefaults: {HLT: false}\ngenerator_weight: 1",
        "objects:\nweights:\ncut:\ntree: null",
        "classifiers: {bdt: null, own: {model: 'a.b:C', params: {x: [1]}}}",
        "samples: {s: {yield: null, normalised: yes}, b: {label: B}}",
        "samples: {s: {yield: null, cross_section_pb: 1, sum_of_weights: {histogram: h, bin: 1}}}",
        "systematics: {pdf: {envelope: w, indices: 1-100, combine: rms}, q: {scale: 0.1, samples: b}}",
        "variables: {x: {bins: [0, 1.5]}, y: {bins: 3, range: [0, 1], log: on}}\nfolds: {by: n % 2}",
    ],
)
def test_each_spelling_that_the_loader_takes(study, text):
    for name, content in {"s.root": "", "b.root": "", "base.yaml": BASE + "luminosity_inv_fb: 1"}.items():
        (study.folder / name).write_text(content)
    study.config.write_text(f"extends: base.yaml\n{text}")
    assert load_settings(study.config).problems == []
    ANALYSIS.validate(as_in_an_editor(read_yaml(study.config)[0]))


@pytest.mark.parametrize(
    "text",
    [
        "featurs: [x]",
        "cut: {criterion: asimow}",
        "seed: many",
        "folds: 1",
        "objects: {jets: {form: Jet}}",
        "samples: {s: {role: sginal}}",
        "variables: {x: {range: [0, 1, 2]}}",
    ],
)
def test_mistakes(text):
    assert not ANALYSIS.is_valid(parse_yaml(f"extends: a.yaml\n{text}", "")[0])
