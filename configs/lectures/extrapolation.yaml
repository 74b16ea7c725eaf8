# k = 0.8 I^2, learnt below I = 2. At I = 3 the law gives 7.2, but trees and neighbours stay near 3.2.

name: extrapolation
toys: {folder: ../../data/extrapolation, set: extrapolation}
samples:
  measured: {role: background, files: ../../data/extrapolation/measured.root, normalised: true}
  beyond: {role: background, files: ../../data/extrapolation/beyond.root, normalised: true}

calibrations:
  tree: &tree {model: tree, target: k, features: [current], samples: measured, bootstrap: {replicas: 0}}
  forest: {<<: *tree, model: forest}
  boosting: {<<: *tree, model: boosting}
  knn: {<<: *tree, model: knn}
  law: {<<: *tree, model: linear, preprocess: {polynomial: 2}}
