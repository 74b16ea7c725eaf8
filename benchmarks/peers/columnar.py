"""The selection of `standard.yaml` in awkward and NumPy, for the uproot and the coffea peers.

Each stage drops events before the next computes anything, and a variation repeats only the stages that it
touches. Once objects are one per event, the arithmetic is plain NumPy, which is faster than `vector`.
"""

from __future__ import annotations

import awkward as ak
import numpy as np

from benchmarks.peers.job import N_FOLDS, Job, Variation
from benchmarks.peers.tables import NOMINAL, Table

BRANCHES = (
    *("Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btag", "Muon_pt", "Muon_eta", "Muon_phi", "Muon_iso"),
    *("MET_pt", "MET_phi", "HLT_IsoMu24", "event"),
)

Columns = dict[str, np.ndarray]


def branches(job: Job, sample: str) -> list[str]:
    """The branches that the analysis needs from a sample."""
    needed = [*job.variables, "MET_pt", "HLT_IsoMu24", "event"] if job.flat else list(BRANCHES)
    if job.samples[sample].role != "data":
        needed += ["genWeight", "puWeight", *sorted({v.origin for v in job.variations if v.origin})]
    return needed


def select(job: Job, sample: str, events: ak.Array) -> list[tuple[str, str, Table]]:
    """Select one chunk of events, giving (variation, sample, table)."""
    is_data = job.samples[sample].role == "data"
    scalars = {name: events[name].to_numpy() for name in branches(job, sample) if events[name].ndim == 1}
    scalars["weight"] = (
        np.ones(len(events), np.float32) if is_data else scalars["genWeight"] * scalars["puWeight"]
    )
    if job.flat:
        rows = np.flatnonzero(scalars["HLT_IsoMu24"])
        columns = {"rows": rows, **{name: scalars[name][rows] for name in job.variables}}
        return [(NOMINAL, sample, _table(job, scalars, columns, scalars["MET_pt"][rows]))]
    muon = _one_muon(events, scalars["HLT_IsoMu24"], None)
    candidates = _jet_candidates(events, branches(job, sample), muon)
    nominal = _two_jets(candidates, muon, None)
    pieces = [(NOMINAL, sample, _with_met(job, scalars, nominal, None))]
    for variation in [] if is_data else job.variations:
        columns = nominal
        if variation.branch == "Muon_pt":
            varied = _one_muon(events, scalars["HLT_IsoMu24"], variation)
            columns = _two_jets(_jet_candidates(events, branches(job, sample), varied), varied, None)
        elif variation.branch == "Jet_pt":
            columns = _two_jets(candidates, muon, variation)
        met_variation = variation if variation.branch == "MET_pt" else None
        pieces.append((variation.name, sample, _with_met(job, scalars, columns, met_variation)))
    return pieces


def _scaled(values: ak.Array | np.ndarray, variation: Variation | None) -> ak.Array | np.ndarray:
    return values * np.float32(1 + variation.size) if variation else values


def _one_muon(events: ak.Array, triggered: np.ndarray, variation: Variation | None) -> Columns:
    counts = ak.num(events["Muon_pt"]).to_numpy()
    pt, eta, phi, iso = (ak.flatten(events[f"Muon_{f}"]).to_numpy() for f in ("pt", "eta", "phi", "iso"))
    pt = _scaled(pt, variation)
    good = (pt > 35) & (np.abs(eta) < 2.1) & (iso < 0.1)
    passes = triggered & (ak.sum(ak.unflatten(good, counts), axis=1).to_numpy() == 1)
    chosen = np.flatnonzero(good & np.repeat(passes, counts))
    return {
        "rows": np.flatnonzero(passes),
        "muon_pt": pt[chosen],
        "muon_eta": eta[chosen],
        "phi": phi[chosen],
    }


def _jet_candidates(events: ak.Array, names: list[str], muon: Columns) -> ak.Array:
    """The jets of the events with a muon, after the cuts that no variation of their pt changes."""
    jets = ak.zip({name[4:]: events[name] for name in names if name.startswith("Jet_")})[muon["rows"]]
    jets = ak.to_packed(jets)
    jets["dr"] = _delta_r(jets.eta - muon["muon_eta"], jets.phi - muon["phi"])
    return jets[(abs(jets.eta) < 2.4) & (jets.dr >= 0.4)]


def _two_jets(jets: ak.Array, muon: Columns, variation: Variation | None) -> Columns:
    if variation and variation.origin:
        pt = jets.pt + np.float32(variation.size) * (jets.pt - jets[variation.origin.removeprefix("Jet_")])
    else:
        pt = _scaled(jets.pt, variation)
    jets = ak.with_field(jets, pt, "pt")[pt > 40]
    n_jets, n_btags = ak.num(jets).to_numpy(), ak.sum(jets.btag > 0.9, axis=1).to_numpy()
    passes = (n_jets >= 2) & (n_btags >= 1)
    jets = jets[passes]
    if variation and variation.origin:  # The files are sorted by pt, and a change of scale keeps the order.
        jets = jets[ak.argsort(jets.pt, ascending=False)]
    return {
        **{name: column[passes] for name, column in muon.items()},
        "n_jets": n_jets[passes],
        "n_btags": n_btags[passes],
        "ht": ak.sum(jets.pt, axis=1).to_numpy(),
        "best_btag": ak.max(jets.btag, axis=1, mask_identity=False).to_numpy(),
        "closest": ak.min(jets.dr, axis=1, mask_identity=False).to_numpy(),
        **_dijet(
            *(
                {f: jet[f].to_numpy() for f in ("pt", "eta", "phi", "mass")}
                for jet in (jets[:, 0], jets[:, 1])
            )
        ),
    }


def _dijet(first: Columns, second: Columns) -> Columns:
    energy, px, py, pz = _cartesian(**first) + _cartesian(**second)
    return {
        "jet1_pt": first["pt"],
        "jet1_eta": first["eta"],
        "jet1_phi": first["phi"],
        "jet2_pt": second["pt"],
        "jet2_eta": second["eta"],
        "m_jj": np.sqrt(np.maximum(energy**2 - px**2 - py**2 - pz**2, 0)),
        "pt_jj": np.hypot(px, py),
        "dr_jj": _delta_r(first["eta"] - second["eta"], first["phi"] - second["phi"]),
    }


def _with_met(job: Job, scalars: Columns, columns: Columns, variation: Variation | None) -> Table:
    pt, phi = _scaled(scalars["MET_pt"][columns["rows"]], variation), scalars["MET_phi"][columns["rows"]]
    with_met = {
        "met_pt": pt,
        "mt_w": np.sqrt(2 * columns["muon_pt"] * pt * (1 - np.cos(columns["phi"] - phi))),
        "dphi_met": _opening(columns["jet1_phi"] - phi),
    }
    return _table(job, scalars, columns | with_met, pt)


def _table(job: Job, scalars: Columns, columns: Columns, met: np.ndarray) -> Table:
    return Table(
        values=np.stack([columns[name] for name in job.variables], axis=1, dtype=np.float32),
        weight=scalars["weight"][columns["rows"]],
        fold=(scalars["event"][columns["rows"]] % N_FOLDS).astype(np.int8),
        region=(met <= 20).astype(np.int8),
    )


def _cartesian(pt: np.ndarray, eta: np.ndarray, phi: np.ndarray, mass: np.ndarray) -> np.ndarray:
    pz = pt * np.sinh(eta)
    return np.stack([np.sqrt(pt**2 + pz**2 + mass**2), pt * np.cos(phi), pt * np.sin(phi), pz])


def _opening(delta_phi: ak.Array | np.ndarray) -> ak.Array | np.ndarray:
    return abs(np.float32(np.pi) - abs(abs(delta_phi) - np.float32(np.pi)))


def _delta_r(delta_eta: ak.Array | np.ndarray, delta_phi: ak.Array | np.ndarray) -> ak.Array | np.ndarray:
    return np.sqrt(delta_eta**2 + _opening(delta_phi) ** 2)
