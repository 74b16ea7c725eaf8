"""Objects and momenta, against the `vector` package and plain loops."""

import itertools

import awkward as ak
import numpy as np
import pytest
import uproot
import vector

from evsel.events.sources import open_source
from expressions.sandbox import Events, random_particles, same

BRANCHES = random_particles("Jet", 1) | random_particles("Muon", 2) | random_particles("Electron", 3)
BRANCHES |= {"MET_pt": np.linspace(1, 90, 60), "MET_phi": np.linspace(-3, 3, 60)}
JETS = {"jets": {"from": "Jet", "keep": "pt > 20", "sort": "-pt"}}
POLAR = ("pt", "eta", "phi", "mass")


def vectors(prefix, branches=BRANCHES):
    rows = ak.zip({name: branches[f"{prefix}_{name}"] for name in POLAR}).to_list()
    return [[vector.obj(**each) for each in row] for row in rows]


def total(items):
    return sum(items[1:], items[0])


def selected(branches=BRANCHES):
    return [sorted((j for j in row if j.pt > 20), key=lambda j: -j.pt) for row in vectors("Jet", branches)]


@pytest.mark.parametrize("part", [*POLAR, "energy"])
def test_sums_of_momenta(part):
    table = Events(BRANCHES, JETS)
    same(
        table(f"{part}(jets[0], jets[1])"),
        [getattr(total(j[:2]), part) if j[1:] else None for j in selected()],
    )
    same(
        table(f"where(exists(jets), {part}(jets), 0)"),
        [getattr(total(j), part) if j else 0 for j in selected()],
    )


def test_angles_and_transverse_mass():
    table = Events(BRANCHES, JETS)
    rows = list(zip(selected(), vectors("Muon"), strict=True))
    for ours, theirs in {"delta_r": "deltaR", "delta_phi": "deltaphi", "delta_eta": "deltaeta"}.items():
        expected = [[getattr(j, theirs)(mu[0]) if mu else None for j in jets] for jets, mu in rows]
        same(table(f"{ours}(jets, Muon[0])"), expected)
    same(table("delta_r(0, 3, 0, -3)")[0], 2 * np.pi - 6)
    same(table("mt(2, 0, 8, pi)")[0], 8)
    mets = [
        vector.obj(pt=pt, phi=phi) for pt, phi in zip(BRANCHES["MET_pt"], BRANCHES["MET_phi"], strict=True)
    ]
    expected = [
        np.sqrt((mu[0].pt + met.pt) ** 2 - (mu[0].to_2D() + met).pt ** 2) if mu else None
        for (_, mu), met in zip(rows, mets, strict=True)
    ]
    same(table("mt(Muon[0], MET)"), expected, 1e-7)
    for far, stop in (("Muon", None), ("Muon[0]", 1)):
        expected = [min((j[0].deltaR(m) for m in mu[:stop]), default=np.inf) if j else None for j, mu in rows]
        same(table(f"min_delta_r(jets[0], {far})"), expected)


def test_merge_and_overlap_removal():
    table = Events(
        BRANCHES,
        {"leptons": {"merge": ["Electron", "Muon"]}, "clean": {"from": "Jet", "away_from": {"leptons": 1.5}}},
    )
    leptons = [e + m for e, m in zip(vectors("Electron"), vectors("Muon"), strict=True)]
    same(table("leptons.pt"), [[each.pt for each in row] for row in leptons])
    assert table("exists(leptons)") == [bool(row) for row in leptons]
    rows = zip(vectors("Jet"), leptons, strict=True)
    same(
        table("clean.pt"),
        [[j.pt for j in jets if all(j.deltaR(x) >= 1.5 for x in row)] for jets, row in rows],
    )


@pytest.mark.parametrize("keep", [None, np.arange(60) % 3 == 1])
def test_both_z_candidates(keep):
    pairing = {"pair": "leptons", "require": "a.flavour == b.flavour and a.charge != b.charge"}
    objects = {
        "electrons": {"from": "Electron", "fields": {"flavour": 11}, "keep": "pt > 7"},
        "muons": {"from": "Muon", "fields": {"flavour": 13}, "keep": "pt > 7"},
        "leptons": {"merge": ["electrons", "muons"], "sort": "-pt"},
        "z1": pairing | {"best": "abs(mass(a, b) - 91.2)"},
        "z2": pairing | {"without": "z1", "fields": {"hard": "pt"}, "best": "-(a.hard + b.hard)"},
    }
    expected = []
    for event in range(60):
        leptons = [
            (p, name, q)
            for name in ("Electron", "Muon")
            for p, q in zip(VECTORS[name][event], BRANCHES[f"{name}_charge"][event].to_list(), strict=True)
            if p.pt > 7
        ]
        pairs = [(a[0], b[0]) for a, b in itertools.combinations(leptons, 2) if a[1] == b[1] and a[2] != b[2]]
        z1 = min(pairs, key=lambda z: abs(total(z).mass - 91.2), default=())
        rest = [z for z in pairs if not set(map(id, z)) & set(map(id, z1))]
        z2 = max(rest, key=lambda z: z[0].pt + z[1].pt, default=())
        expected.append([total(z).mass if z else None for z in (z1, z2, z2 and z1 + z2)])
    expected = expected if keep is None else list(itertools.compress(expected, keep))
    assert 3 < sum(row[2] is not None for row in expected) < len(expected)
    table = Events(BRANCHES, objects, keep=keep)
    for i, text in enumerate(["z1.mass", "mass(z2)", "mass(z1, z2)"]):
        same(table(text), [row[i] for row in expected])
    assert table("count(z2)") == [int(row[1] is not None) for row in expected]
    assert set(table("z1.charge")) <= {0, None}


VECTORS = {name: vectors(name) for name in ("Electron", "Muon")}


def test_a_collection_inside_keep_is_still_the_whole_collection():
    table = Events(BRANCHES, JETS | {"soft": {"from": "jets", "keep": "pt(this) < 0.8 * pt(jets)"}})
    same(table("soft.pt"), [[j.pt for j in row if j.pt < 0.8 * total(row).pt] for row in selected()])


def test_fields_see_only_the_objects_of_their_source():
    table = Events(BRANCHES, JETS | {"more": {"from": "jets", "fields": {"share": "pt / sum(pt)"}}})
    same(table("more.share"), [[j.pt / sum(k.pt for k in row) for j in row] for row in selected()])


def test_an_absent_object_has_no_fields():
    table = Events(BRANCHES, JETS | {"lead": {"from": "first", "fields": {"one": 1}}}, {"first": "jets[0]"})
    assert table("lead.one") == [1 if row else None for row in selected()]
    assert table("exists(lead)") == [bool(row) for row in selected()]


@pytest.mark.parametrize("other", ["definition", "branch"])
def test_a_name_that_is_also_a_field_is_refused(other):
    branches = {"Jet_pt": [[1.0, 5.0]]} | ({"pt": [3.0]} if other == "branch" else {})
    objects = {"bad": {"from": "Jet", "keep": "pt > 2"}, "good": {"from": "Jet", "keep": "this.pt > `pt`"}}
    table = Events(branches, objects, {} if other == "branch" else {"pt": "3"})
    assert f"objects.bad.keep: 'pt' is both a field of the object and a {other}" in table.error("bad.pt")
    assert table("good.pt") == [[5]]


def test_prefix_shared_with_other_branches():
    branches = {"Hit_Sub_x": [[1.0, 2.0, 3.0]], "Hit_size": [2], "Hit_x": [[4.0, 5.0]]}
    for more in ({}, {"Hit_pt": [[1.0, 2.0]], "Hit_Sub_pt": [[1.0, 2.0, 3.0]]}):
        table = Events(branches | more, {"hits": {"from": "Hit"}})
        assert (table("count(hits)"), table("hits.x")) == ([2], [[4, 5]])
        assert "lists of different objects" in table.error("hits.Sub_x")


def cartesian(prefix):
    parts = {"Px": "px", "Py": "py", "Pz": "pz", "E": "energy", "Et": "Et", "Phi": "phi"}
    rows = vectors(prefix)
    return {
        f"{prefix}_{name}": [[getattr(p, part) for p in row] for row in rows] for name, part in parts.items()
    }


@pytest.mark.parametrize("stored", [dict, cartesian])
@pytest.mark.parametrize("source", [{"from": "Jet"}, {"merge": ["Jet", "Muon"]}])
@pytest.mark.parametrize(
    ("fields", "scales"),
    [
        ({"et": "pt * 7"}, (1, 1)),
        ({"pt": "pt * 1.1"}, (1.1, 1)),
        ({"mass": "mass * 3"}, (1, 3)),
        ({"pt": "pt / 2", "energy": "energy / 2"}, (0.5, 0.5)),
        ({part: f"{part} / 2" for part in ("px", "py", "pz", "E")}, (0.5, 0.5)),
    ],
)
def test_a_redefined_part_reaches_the_whole_momentum(stored, source, fields, scales):
    branches = BRANCHES if stored is dict else cartesian("Jet") | cartesian("Muon")
    rows = [
        j + (m if "merge" in source else []) for j, m in zip(vectors("Jet"), VECTORS["Muon"], strict=True)
    ]
    rows = [
        [vector.obj(pt=p.pt * scales[0], eta=p.eta, phi=p.phi, M=p.mass * scales[1]) for p in r] for r in rows
    ]
    table = Events(branches, {"new": source | {"fields": fields}})
    same(table("new.px"), [[p.px for p in row] for row in rows])
    same(table("mass(new)"), [total(row).mass if row else 0 for row in rows], 1e-7)


@pytest.mark.parametrize("how", ["vary", "define"])
def test_a_replaced_branch_redoes_the_objects(how):
    table = Events(BRANCHES, JETS, **{how: {"Jet_pt": "Jet_pt * (1 + 0.3 * Jet_eta)"}})
    shifted = selected(BRANCHES | {"Jet_pt": BRANCHES["Jet_pt"] * (1 + 0.3 * BRANCHES["Jet_eta"])})
    same(table("mass(jets[0], jets[1])"), [total(row[:2]).mass if row[1:] else None for row in shifted])


def test_substitutes_are_written_in_nominal_terms():
    table = Events(
        {"x": [1.0], "y": [10.0]}, define={"z": "x + y", "w": "z * 2"}, vary={"x": "x + 1", "y": "y + x"}
    )
    assert table("w") == [26]
    assert Events({"x": [1.0]}, define={"z": "x", "w": "z * 2"}, vary={"z": "z + 5"})("w") == [12]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"from": "Jets"}, "objects.o.from: no object or branch prefix 'Jets'; did you mean 'Jet'?"),
        ({"from": "Jet", "keep": "etta > 0"}, "objects.o.keep: no field 'etta' in Jet; did you mean 'eta'?"),
        ({"from": "MET", "keep": "pt > 0"}, "MET has one object per event"),
        ({"from": "MET"}, "MET has no mass among its fields"),
        (
            {"pair": "Jet", "without": "Muon"},
            "'without' needs a pair, or one object, from this same collection",
        ),
    ],
)
def test_error_wording(block, message):
    assert message in Events(BRANCHES, {"o": block}).error("mass(o)")


@pytest.mark.parametrize(
    ("file", "tree", "prefix", "names", "unit"),
    [
        ("nano_dy.root", "Events", "Jet", {part: f"Jet_{part}" for part in POLAR}, 1),
        ("uproot-HZZ-lz4.root", "events", "Jet", {p: f"Jet_{p.title()}" for p in ("px", "py", "pz", "E")}, 1),
        (
            "uproot-issue513.root",
            "Delphes",
            "Jet",
            {p: f"Jet.{p.title()}" for p in POLAR[1:]} | {"pt": "Jet.PT"},
            1,
        ),
        (
            "PHYSLITE_example.root",
            "CollectionTree",
            "AnalysisJetsAuxDyn",
            {part: f"AnalysisJetsAuxDyn.{part}" for part in ("pt", "eta", "phi", "m")},
            1000,
        ),
    ],
)
def test_real_layouts(real_data, file, tree, prefix, names, unit):
    path = real_data / "formats" / file
    with uproot.open(path) as root:
        jets = vector.zip({p: ak.values_astype(root[tree][n].array(), np.float64) for p, n in names.items()})
    fields = {} if unit == 1 else {"pt": "pt / 1000", "m": "m / 1000"}
    table = Events(open_source(path, tree), {"jets": JETS["jets"] | {"from": prefix, "fields": fields}})
    same(table(f"({prefix}.pt)"), jets.pt)
    jets = jets[jets.pt > 20 * unit]
    jets = ak.pad_none(jets[ak.argsort(-jets.pt)], 2)
    same(table("mass(jets[0], jets[1])"), (jets[:, 0] + jets[:, 1]).mass / unit, 1e-7)
