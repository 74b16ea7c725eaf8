# One step of boosting, small enough to do by hand: one stump parts the three newest houses from the rest.

name: prices
toys: {folder: ../../data/prices, set: prices}
samples:
  houses: {role: signal, files: ../../data/prices/houses.root, normalised: true}

folds: {by: fold}
calibrations:
  estimate:
    model: boosting
    params: {n_estimators: 1, max_depth: 1, learning_rate: 1, reg_lambda: 0, subsample: 1}
    target: price
    features: [age]
