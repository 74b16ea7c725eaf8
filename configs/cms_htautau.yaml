# H -> tau tau in CMS open data. Set EVSEL_DATA to the folder that holds cms_htautau_2012/.
# The signal's weights appear to lack the branching ratio, so quote no significance as physics.

name: cms_htautau
samples: ../samples/cms_htautau.yaml
luminosity_inv_fb: 1.15
generator_weight: weight
missing: [-999]                   # an absent jet

preselection:
  isolated muon: iso_1 < 0.1

regions:
  signal: mt_1 < 30 and q_1 * q_2 < 0
  same_sign: mt_1 < 30 and q_1 * q_2 > 0
  w_enriched: mt_1 > 70 and q_1 * q_2 < 0
  w_same_sign: mt_1 > 70 and q_1 * q_2 > 0

define:
  dr: delta_r(eta_1, phi_1, eta_2, phi_2)

features: [m_vis, pt_vis, pt_1, pt_2, dr, pt_met, mt_2, njets, jpt_1, mjj]

classifiers:
  logistic: {model: logistic}
  forest: {model: forest}
  bdt: {model: boosting}
use: bdt
cut: {criterion: s_over_sqrt_b}

variables:
  m_vis: {bins: 30, range: [20, 140], label: '$m_{vis}$', unit: GeV, after_cut: true}
  pt_vis: {bins: 20, range: [0, 100], label: '$p_T^{vis}$', unit: GeV}
  pt_1: {bins: 22, range: [16, 60], label: 'Muon $p_T$', unit: GeV}
  pt_2: {bins: 25, range: [20, 70], label: 'Tau $p_T$', unit: GeV}
  dr: {bins: 20, range: [0.5, 4.5], label: '$\Delta R(\mu, \tau)$'}
  pt_met: {bins: 20, range: [0, 100], label: '$p_T^{miss}$', unit: GeV}
  mt_2: {bins: 24, range: [0, 120], label: 'Tau $m_T$', unit: GeV}
  njets: {bins: 5, range: [-0.5, 4.5], label: Number of jets}
  jpt_1: {bins: 17, range: [30, 200], label: 'Leading jet $p_T$', unit: GeV}
  mjj: {bins: 15, range: [0, 600], label: '$m_{jj}$', unit: GeV}

plots: {style: CMS, label: Open Data, energy_tev: 8}
