# Toy events: x is a unit Gaussian, at 1.5 in signal and at 0 in background and data; c is flat.
# bkg.csv is not kept: a result must serve without its inputs.
name: format1
samples:
  sig: {role: signal, files: [sig.csv], yield: 40}
  bkg: {role: background, files: [bkg.csv], yield: 300}
  data: {role: data, files: [data.csv]}
event_id: [event]
regions: {signal: c < 0.7, side: c >= 0.7}
blind: none
features: [x]
classifiers:
  bdt: {model: boosting, params: {n_estimators: 5, max_depth: 2}}
  lr: {model: logistic}
folds: 2
variables: {x: {bins: [-1, 0, 1, 3]}}
plots: {formats: [png]}
export: [events]
