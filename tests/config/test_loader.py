"""Settings as people write and save them."""

import json
import time
from pathlib import Path

import pytest

from evsel import storage
from evsel.config.loader import Settings, load_settings
from evsel.config.reference import reference
from evsel.errors import EvselError

ROOT = Path(__file__).parents[2]
BASE = """\
name: test
samples:
  sig: {role: signal, files: [s.root], yield: 10}
  bkg: {role: background, files: [b.root], normalised: true}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch("s.root", "b.root")


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def load(text, overrides=None, path="a.yaml", **more):
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    settings = load_settings(Path(path), overrides, **more)
    if settings.problems:
        raise EvselError(settings.origins.explain(settings.problems))
    return settings


def errors(text, overrides=None):
    with pytest.raises(EvselError) as caught:
        load(text, overrides)
    return str(caught.value).splitlines()


def with_files(*patterns):
    return f"name: x\nsamples:\n  data: {{role: data, files: {json.dumps(patterns)}}}\n"


def test_all_mistakes_at_once():
    text = (
        BASE.replace("s.root", "ss.root")
        + "tre: Events\nfolds: 1\nclassifiers:\n  c: {model: forrest}\nuse: c\n"
    )
    found = errors(text)
    assert found[0].startswith("a.yaml:3: samples.sig.files[0]: no file matches")
    assert found[0].endswith("did you mean 's.root'?")
    assert found[1:] == [
        "a.yaml:5: tre: unknown key; did you mean 'tree'?",
        "a.yaml:6: folds: should be greater than or equal to 2, but is 1",
        "a.yaml:8: classifiers.c.model: cannot be 'forrest'; did you mean 'forest'?",
    ]


MISTAKES = {
    "variables:\n  m:\n    label: Z #rightarrow #tau#tau": "variables.m.label: YAML drops the rest",
    "seed: true": "5: seed: should be a number, but is true",
    "missing: [false]": "missing[0]: should be a number, but is false",
    "variables: {x: {bins: true}}": "variables.x.bins: should be a number",
    "systematics: {s: {scale: true}}": "systematics.s.scale: should be a number",
    "objects: {j: {from: Jet, away_from: {m: true}}}": "away_from.m: should be a number",
    "luminosity_inv_fb: 4,5": "with no unit or comma, but is '4,5'",
    "luminosity_inv_fb: .nan": "should be a finite number",
    "tree: 1.10": "should be text, but YAML reads it as 1.1; put it in quotes",
    "generator_weight: #genWeight": "5: generator_weight: has no value",
    "objects:\n  j:\n    from: Jet\n    keep:": "8: objects.j.keep: has no value",
    "preselecton:": "unknown key; did you mean 'preselection'?",
    "cuts:\n  trigger: HLT": "5: cuts: unknown key; did you mean 'preselection'?",
    "objects: {'<j': {from: Jet, kep: x}}": "objects.<j.kep: unknown key; did you mean 'keep'?",
    "seed: 1\nseed: 2": "6: seed: is written twice, first on line 5",
    "define: {a: x, 'a ': y}": "define.a: is written twice",
    "features: [ht, mass(a, b)]": "YAML split 'mass(a, ...' at the comma; put the expression in quotes",
    "features: [jets[0].pt]": "put the expression in quotes",
    "features: ht\nclassifiers: {c: {model: forest}}": "features: needs a list",
    "features:\n- [a]\n- b\n- c": "6: features[0]: should be a valid string",
    "blind: !flag": "YAML reads a leading '!' as a tag; put the expression in quotes",
    "blind: ! flag": "YAML reads a leading '!' as a tag",
    "blind: ! (a > 1) && b": "YAML reads a leading '!' as a tag",
    "blind: !(a > 1)": "put the expression in quotes",
    "blind: !!python/name:os.getcwd x": "YAML reads a leading '!' as a tag",
    "blind: `a.b` > 1": "put the expression in quotes",
    "define:\n\ta: x": "indent with spaces, not tabs",
    'plots: {label: "$\\mu$"}': "use single quotes",
    "tree:\N{NO-BREAK SPACE}T\nseed: 1": "line 5 has a no-break space",
    "---\nseed: 1": "remove this '---'",
    "regions: {Signal: x > 1}": "the signal region is 'signal'",
    "weights: {generator_weight: w}": "is a key of its own",
    "cut: {sigma: 5}": "cut.sigma: belongs to the criterion punzi",
    "cut: {criterion: purty, value: 0.9}": "did you mean 'purity'?",
    "cut: {criterion: purity}": "needs a 'value'",
    "systematics: {s: {scale: 0.1, samples: []}}": "needs at least 1 item(s), but has none",
    "systematics: {s: {scale: 0.1, samples: [bkgg]}}": "no sample or process 'bkgg'; did you mean 'bkg'?",
    "define: {x: {python: f, needs: [y]}}": "should be 'module:function'",
    "objects: {j: {merge: [a, a]}}": "lists a collection twice",
    "  t: {role: background, files: b.root}": "needs exactly one normalisation",
    "  t: {role: background, files: b.root, yield: true}": "samples.t.yield: should be a number",
    "  t: {role: data, files: b.root, weights: {w: x}}": "remove 'weights'",
    "  t: {role: background, files: b.root, cross_section_pb: 1, sum_of_weights: 1}\nluminosity_inv_fb: -1": (
        "luminosity_inv_fb: should be greater than 0"
    ),
    "  t: {role: background, files: b.root, xsec: 1, sum_of_weights: 1}\nluminosity_inv_fb: 1": (
        "did you mean 'cross_section_pb'?"
    ),
}


@pytest.mark.parametrize("text", MISTAKES)
def test_one_mistake_gives_one_message(text):
    (message,) = errors(f"{BASE}{text}\n")
    assert message.startswith("a.yaml:") and MISTAKES[text] in message


def test_numbers_and_names():
    text = BASE.replace("sig:", "no:").replace("bkg:", "2018:").replace("10", "1e-3")
    text += "features: [x]\nchunk_size: 1e5\n"
    text += "classifiers: {1: {model: forest, params: {a: 1e-3, b: null}}}\nuse: 1"
    analysis = load(text).analysis
    assert list(analysis.samples) == ["no", "2018"]
    assert (analysis.samples["no"].expected_yield, analysis.chunk_size, analysis.use) == (0.001, 100_000, "1")
    assert analysis.classifiers["1"].params == {"a": 0.001, "b": None}


@pytest.mark.parametrize(
    "saved",
    [
        BASE.encode("utf-8-sig"),
        BASE.encode("utf-16"),
        BASE.replace("\n", "\r\n"),
        f"---\n{BASE}...\n",
        BASE + "define:\nobjects:\nfeatures:\nmissing:\ncut:\nplots:\nregions: null\ntree: null\n",
    ],
)
def test_files_as_people_save_them(saved):
    found = load(saved).analysis
    assert not found.missing
    assert found.model_copy(update={"missing": []}) == load(BASE).analysis


def test_anchors_merges_and_empty_entries():
    text = "objects:\n  a: &a {from: Jet, keep: x, sort: y}\n  b: {<<: *a, keep: z, sort: null}\n"
    analysis = load(BASE + text + "variables:\n  ht:").analysis
    assert (analysis.objects["b"].source, analysis.objects["b"].keep, analysis.objects["b"].sort) == (
        "Jet",
        "z",
        None,
    )
    assert analysis.plotted == ["ht"]


def test_samples_file_has_its_own_folder_and_lines():
    touch("in put/d.root")
    Path("in put/s.yaml").write_text("data:\n  role: data\n  files: d.root\n")
    text = "name: x\nsamples: in put/s.yaml"
    assert load(text).files == {"data": [str(Path("in put/d.root").resolve())]}
    Path("in put/s.yaml").write_text("data:\n  role: data\n  file: d.root\n")
    assert errors(text) == ["in put/s.yaml:3: samples.data.file: unknown key; did you mean 'files'?"]


@pytest.mark.parametrize("pattern", ["run [1]/*.root", "${INPUT}/*.root", "~/?.root", "run*]/**/[ab].root"])
def test_patterns(pattern, monkeypatch):
    touch("run [1]/b.root", "run [1]/a.root", "run [1]/._a.root", "run 1/wrong.root")
    inputs = Path("run [1]").resolve()
    monkeypatch.setenv("INPUT", str(inputs))
    monkeypatch.setenv("HOME", str(inputs))
    assert load(with_files(pattern)).files["data"] == [str(inputs / "a.root"), str(inputs / "b.root")]


def test_promised_files_in_a_folder_with_brackets():
    touch("x [1]/other")
    settings = load(with_files("t/*A.root") + "toys: {folder: t}", path="x [1]/a.yaml")
    assert settings.files["data"] == [str(Path("x [1]/t/data_A.root").resolve())]


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (["*.root", "./s.root"], "s.root is listed twice"),
        (["none/*.root"], "no file matches"),
        (["${EVSEL_UNSET}/a.root"], "EVSEL_UNSET is not set"),
        (["."], "is a folder"),
        (["~no_such_user/a.root"], "no file matches"),
        (["x" * 5000], "no file matches"),
        (["a\0b"], "no file matches"),
    ],
)
def test_bad_patterns(patterns, message):
    (found,) = errors(with_files(*patterns))
    assert message in found


def test_overrides_merge_and_take_the_blame():
    text = BASE + "cut: {criterion: purity, value: 0.9}\ntree: T"
    analysis = load(text, {"cut": {"value": 0.5}, "tree": None, "samples": {"sig": {"yield": 3}}}).analysis
    assert (analysis.cut.criterion, analysis.cut.value, analysis.tree) == ("purity", 0.5, None)
    assert analysis.samples["sig"].expected_yield == 3
    assert errors(text, {"cut": {"value": 2}})[0].startswith("--config: cut.value: should be less")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 5_000_001, "is larger than"),
        ("- " * 2000, "nested more than"),
        ("a: &a [*a]", "use fewer aliases"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "fewer aliases",
        ),
        (b"name: \xe9", "save it as UTF-8"),
        ("", "an analysis is a block"),
    ],
    ids=range(6),
)
def test_limits_are_refused_quickly(text, message):
    start = time.process_time()
    assert message in errors(text)[0]
    assert time.process_time() - start < 10


@pytest.mark.parametrize("name", ["default.yaml", "cms_htautau.yaml", None])
def test_settings_survive_the_snapshot(name):
    more = "  2018: {role: data, files: b.root}\n"
    more += "  q: {role: background, from_regions: {signal: c}, factor: '0.8'}\n"
    more += "regions: {signal: x, c: y, d: z}\nmissing: {x: -9}\nfolds: {by: e % 2}\nfeatures: [x]\n"
    more += "define: {p: {python: 'm:f', needs: x}}\nclassifiers: {c: {model: forest, params: {a: .inf}}}"
    settings = load_settings(ROOT / "configs" / name) if name else load(BASE + more)
    storage.save(settings, Path("s.json"))
    assert storage.load(Settings, Path("s.json")) == settings


def test_the_reference_page_is_current():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert page == reference(), "run python -m evsel.config.reference"
