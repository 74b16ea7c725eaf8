"""An analysis file that differs from another by a few lines."""

from pathlib import Path

import pytest

from evsel.config.loader import load_settings
from evsel.errors import EvselError

FILES = {
    "group/base.yaml": """\
name: base
samples: mc/samples.yaml
preselection:
  trigger: HLT
  muon: n == 1
features: [x, y]
classifiers:
  bdt: {model: boosting, params: {max_depth: 4, n_estimators: 50}}
  lr: {model: logistic}
systematics:
  lumi: {scale: 0.02}
toys: {folder: toys}
""",
    "group/mc/samples.yaml": """\
sig: {role: signal, files: s.root, yield: 10}
bkg: {role: background, files: b.root, yield: 100}
""",
    "group/mc/s.root": "",
    "group/mc/b.root": "",
    "mine/s.root": "",
    "mine/b.root": "",
    "b.root": "",
}
EXTENDS = "extends: ../group/base.yaml\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(FILES)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def load(text, overrides=None):
    write({"mine/a.yaml": text})
    settings = load_settings(Path("mine/a.yaml"), overrides)
    if settings.problems:
        raise EvselError(settings.origins.explain(settings.problems))
    return settings


def errors(text, overrides=None):
    with pytest.raises(EvselError) as caught:
        load(text, overrides)
    return str(caught.value).splitlines()


def files_of(settings):
    return {name: str(Path(path).relative_to(Path.cwd())) for name, (path,) in settings.files.items()}


def test_blocks_merge_lists_replace_and_null_removes():
    analysis = load(
        EXTENDS + "name: mine\n"
        "preselection: {jets: j > 1, trigger: HLT2}\n"
        "features: [z]\n"
        "classifiers: {bdt: {params: {max_depth: null}}, lr: null}\n"
        "systematics: {}\n"
        "samples: {sig: {yield: 3}}\n"
    ).analysis
    assert list(analysis.preselection.items()) == [("trigger", "HLT2"), ("muon", "n == 1"), ("jets", "j > 1")]
    assert (analysis.name, analysis.features, analysis.systematics) == ("mine", ["z"], {})
    assert list(analysis.classifiers) == ["bdt"]
    assert analysis.classifiers["bdt"].params == {"max_depth": None, "n_estimators": 50}
    assert [sample.expected_yield for sample in analysis.samples.values()] == [3, 100]


def test_each_path_is_relative_to_the_file_that_holds_it():
    text = EXTENDS + "samples: {sig: {files: s.root}, bkg: {yield: 5}}"
    settings = load(text)
    assert files_of(settings) == {"sig": "mine/s.root", "bkg": "group/mc/b.root"}
    assert settings.toy_folder == str(Path("group/toys").resolve())
    assert settings.folders == [str(Path(name).resolve()) for name in ("mine", "group", "group/mc", ".")]
    assert files_of(load(text, {"samples": {"bkg": {"files": "b.root"}}}))["bkg"] == "b.root"


def test_a_file_of_samples_replaces_all_samples():
    write({"mine/own.yaml": FILES["group/mc/samples.yaml"].replace("bkg", "other")})
    expected = {"sig": "mine/s.root", "other": "mine/b.root"}
    assert files_of(load(EXTENDS + "samples: own.yaml")) == expected
    assert files_of(load(EXTENDS, {"seed": 2, "samples": "mine/own.yaml"})) == expected


def test_later_bases_win_and_a_shared_one_counts_once():
    write({"mine/b.yaml": EXTENDS + "name: b\nseed: 2", "mine/c.yaml": EXTENDS + "seed: 3"})
    analysis = load("extends: [b.yaml, c.yaml]").analysis
    assert (analysis.name, analysis.seed) == ("b", 3)


def test_each_mistake_names_its_own_file_and_line():
    write(
        {
            "group/base.yaml": FILES["group/base.yaml"].replace("logistic", "logstic") + "seed: -1\n",
            "group/mc/samples.yaml": FILES["group/mc/samples.yaml"].replace("b.root", "c.root"),
        }
    )
    found = errors(EXTENDS + "seed: 1\nclassifiers:\n  bdt: {modle: forest}\n", {"folds": 1})
    assert [line.split(": ")[:2] for line in found] == [
        ["--config", "folds"],
        ["group/base.yaml:9", "classifiers.lr.model"],
        ["group/mc/samples.yaml:2", "samples.bkg.files[0]"],
        ["mine/a.yaml:4", "classifiers.bdt.modle"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: a.yaml", "mine/a.yaml:1: extends: the files extend each other in a circle"),
        ("extends: b.yaml", "mine/b.yaml:2: extends: the files extend each other in a circle"),
        ("extends: ../group/bse.yaml", "mine/a.yaml:1: extends: no file matches"),
        ("extends: [3]", "mine/a.yaml:1: extends[0]: needs the path"),
        ("extends:", "mine/a.yaml:1: extends: needs the path"),
        ("extend: b.yaml", "mine/a.yaml:1: extend: unknown key; did you mean 'extends'?"),
        (EXTENDS + "preselection:\n", "mine/a.yaml:2: preselection: has no value; write null"),
        (EXTENDS + "preselection: {triger: null}", "mine/a.yaml:2: preselection.triger: has no value"),
        ("extends: 0.yaml", "mine/48.yaml:1: extends: an analysis may have 50 files"),
    ],
)
def test_mistakes(text, message):
    write({"mine/b.yaml": "name: b\nextends: ../mine/a.yaml"})
    write({f"mine/{i}.yaml": f"extends: {i + 1}.yaml" for i in range(60)})
    (found,) = errors(text)
    assert found.startswith(message)
