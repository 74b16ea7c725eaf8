# Bias and variance of three models of sin(2 pi x), from 100 samples of 50 points. The noise adds 0.09.

name: sine
toys: {folder: ../../data/sine, set: sine}
samples:
  points: {role: signal, files: ../../data/sine/points.root, normalised: true}

folds: 2
calibrations:
  line: &line {model: linear, target: y, features: [x], bootstrap: {replicas: 100, events: 50}}
  tree: {<<: *line, model: tree, params: {min_samples_leaf: 1}}
  forest: {<<: *line, model: forest, params: {n_estimators: 20, min_samples_leaf: 1}}
