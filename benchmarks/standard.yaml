# The standard analysis of the benchmark. The runner adds the samples, the luminosity that matches the
# number of generated events, and the systematics of cases.py, and writes the whole to its work folder.

name: benchmark
tree: Events
generator_weight: genWeight
weights:
  pileup: puWeight

objects:
  muons:
    from: Muon
    keep: pt > 35 and abs(eta) < 2.1 and iso < 0.1
  jets:
    from: Jet
    keep: pt > 40 and abs(eta) < 2.4
    away_from: {muons: 0.4}
    sort: -pt
  met:
    from: MET

define:
  n_jets: count(jets)
  n_btags: count(jets.btag > 0.9)
  ht: sum(jets.pt)
  best_btag: max(jets.btag)
  closest: min(delta_r(jets, muons[0]))
  jet1_pt: jets[0].pt
  jet1_eta: jets[0].eta
  jet2_pt: jets[1].pt
  jet2_eta: jets[1].eta
  m_jj: mass(jets[0], jets[1])
  pt_jj: pt(jets[0], jets[1])
  dr_jj: delta_r(jets[0], jets[1])
  muon_pt: muons[0].pt
  muon_eta: muons[0].eta
  met_pt: MET_pt
  mt_w: mt(muons[0], met)
  dphi_met: abs(delta_phi(jets[0], met))

preselection:
  trigger: HLT_IsoMu24
  one muon: count(muons) == 1
  two jets: n_jets >= 2
  one tag: n_btags >= 1

regions:
  signal: MET_pt > 20
  control: MET_pt <= 20

# peers/rdataframe.cxx keeps this order.
features: [n_jets, n_btags, ht, best_btag, closest, jet1_pt, jet1_eta, jet2_pt, jet2_eta,
           m_jj, pt_jj, dr_jj, muon_pt, muon_eta, met_pt, mt_w, dphi_met]
classifiers:
  bdt: {model: boosting, params: {n_estimators: 300, max_depth: 4, learning_rate: 0.1}}
folds: {by: event % 5}            # so that the peers have the same folds
cut: {criterion: s_over_sqrt_b}
