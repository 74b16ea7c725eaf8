# CMS open data at 8 TeV (CC0, CERN Open Data record 12350), skimmed to the muon + hadronic tau channel.
# docs/first-run.md says where to get the files. Their `weight` branch is already an expected count.

ggH:
  role: signal
  files: ${EVSEL_DATA}/cms_htautau_2012/GluGluToHToTauTauSkim.root
  normalised: true
  process: Higgs
  label: '$H \to \tau\tau$'
VBF:
  role: signal
  files: ${EVSEL_DATA}/cms_htautau_2012/VBF_HToTauTauSkim.root
  normalised: true
  process: Higgs

ZTT:
  role: background
  files: ${EVSEL_DATA}/cms_htautau_2012/DYJetsToLLSkim.root
  where: gen_match
  normalised: true
  label: '$Z \to \tau\tau$'
ZLL:
  role: background
  files: ${EVSEL_DATA}/cms_htautau_2012/DYJetsToLLSkim.root
  where: not gen_match
  normalised: true
  label: '$Z \to ee, \mu\mu$'
TT:
  role: background
  files: ${EVSEL_DATA}/cms_htautau_2012/TTbarSkim.root
  normalised: true
  label: '$t\bar{t}$'
W1J:
  role: background
  files: ${EVSEL_DATA}/cms_htautau_2012/W1JetsToLNuSkim.root
  normalised: true
  process: W
  label: W + jets
W2J:
  role: background
  files: ${EVSEL_DATA}/cms_htautau_2012/W2JetsToLNuSkim.root
  normalised: true
  process: W
W3J:
  role: background
  files: ${EVSEL_DATA}/cms_htautau_2012/W3JetsToLNuSkim.root
  normalised: true
  process: W

# Multijet events: same-sign data less the simulated backgrounds there, times 0.8.
QCD:
  role: background
  from_regions: {signal: same_sign, w_enriched: w_same_sign}
  factor: 0.8

data:
  role: data
  files: ${EVSEL_DATA}/cms_htautau_2012/Run2012*_TauPlusXSkim.root
