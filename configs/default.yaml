# The demonstration: a search for WH -> mu nu b b in toy collisions. `snakemake all` runs it.
# To start an analysis of your own, copy this file, remove `toys`, and point `samples` at your files.

name: default                     # results go to results/default/
samples: ../samples/default.yaml  # paths are relative to this file
toys: {folder: ../data/demo}      # generates the input files, so that nothing is downloaded
tree: Events
luminosity_inv_fb: 5.0
event_id: [run, luminosityBlock, event]   # assigns folds; an event in two data files counts once

# Weights apply to simulation only.
generator_weight: genWeight
weights:
  pileup: puWeight

# `from: Jet` gathers the branches Jet_pt, Jet_eta and so on.
objects:
  muons:
    from: Muon
    keep: pt > 25 and abs(eta) < 2.4 and iso < 0.15
  jets:
    from: Jet
    keep: pt > 25 and abs(eta) < 2.4
    away_from: {muons: 0.4}       # overlap removal: the smallest allowed delta R
    sort: -pt
  tagged:                         # the same jets, the most b-like first
    from: jets
    sort: -btag
  met:
    from: MET

define:
  n_jets: count(jets)
  n_btags: count(jets.btag > 0.8)
  ht: sum(jets.pt)
  m_bb: mass(tagged[0], tagged[1])
  pt_bb: pt(tagged[0], tagged[1])
  dr_bb: delta_r(tagged[0], tagged[1])
  pt_w: pt(muons[0], met)
  mt_w: mt(muons[0], met)
  second_btag: tagged[1].btag

# Applied in this order; each is a row of the cutflow.
preselection:
  trigger: HLT_IsoMu24
  one muon: count(muons) == 1
  two jets: n_jets >= 2

# Classifiers train in `signal`. In the other regions, data are compared with the prediction.
regions:
  signal: n_btags >= 1 and n_jets <= 4
  untagged: n_btags == 0                    # mostly W + jets
  many_jets: n_btags >= 1 and n_jets >= 5   # mostly top quarks

# Data in the signal region stay hidden. Once the analysis is frozen, `blind: none` measures the signal.
blind: region

features:
  - m_bb
  - pt_bb
  - dr_bb
  - pt_w
  - mt_w
  - ht
  - n_jets
  - second_btag

# All are trained and compared; `use` names the one whose cut gives the result.
classifiers:
  logistic: {model: logistic}
  forest: {model: forest}
  bdt: {model: boosting, params: {n_estimators: 200, max_depth: 4, learning_rate: 0.1}}
use: bdt
folds: 5                          # each event is scored by the one model that did not train on it
cut: {criterion: s_over_sqrt_b}   # or cross_section, asimov, punzi, purity, efficiency, threshold

# `scale` moves yields. `up` and `down` replace a branch or a weight, and all that follows is redone.
systematics:
  luminosity: {scale: 0.025}
  wjets_rate: {scale: 0.05, samples: [wjets]}
  top_rate: {scale: 0.06, samples: [top]}
  pileup:
    up: {pileup: puWeightUp}
    down: {pileup: puWeightDown}
  jet_energy:
    up: {Jet_pt: Jet_pt * 1.02}
    down: {Jet_pt: Jet_pt * 0.98}

# Binning and labels. Features and the score are plotted even if they are not listed.
variables:
  m_bb: {bins: 30, range: [0, 300], label: "$m_{bb}$", unit: GeV, after_cut: true}
  pt_bb: {bins: 25, range: [0, 300], label: "$p_T^{bb}$", unit: GeV}
  dr_bb: {bins: 25, range: [0, 5], label: '$\Delta R(b, b)$'}
  pt_w: {bins: 25, range: [0, 300], label: "$p_T^W$", unit: GeV}
  mt_w: {bins: 20, range: [0, 160], label: "$m_T^W$", unit: GeV}
  ht: {bins: 25, range: [50, 550], label: "$H_T$", unit: GeV}
  n_jets: {bins: 6, range: [1.5, 7.5], label: Number of jets}
  second_btag: {bins: 20, range: [0, 1], label: Second-highest b-tag score}

export: [hepdata]                 # also: xgboost, onnx, events

plots: {label: Toy data, energy_tev: 13}
