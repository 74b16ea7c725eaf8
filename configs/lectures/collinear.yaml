# y = 6 x1 + 8 x2 + 5 with x2 = 2 x1: the data fix only w1 + 2 w2 = 22, and a penalty decides the rest.

name: collinear
toys: {folder: ../../data/collinear, set: collinear}
samples:
  points: {role: signal, files: ../../data/collinear/points.root, normalised: true}

calibrations:
  plain: &plain {model: linear, target: y, features: [x1, x2], preprocess: {scaler: none}}
  ridge: {<<: *plain, model: ridge, params: {alpha: 0.01}}
  lasso: {<<: *plain, model: lasso, params: {alpha: 0.01}}
