# A calorimeter whose true energy is 0.05 GeV for each count, plus 0.3 GeV.

name: calorimeter
toys: {folder: ../../data/calorimeter, set: calorimeter}
samples:
  beam: {role: signal, files: ../../data/calorimeter/beam.root, normalised: true}

calibrations:
  calibrated: {model: linear, target: energy, features: [amplitude]}
variables:
  calibrated: {label: energy, unit: GeV, bins: 22, range: [0, 11]}
