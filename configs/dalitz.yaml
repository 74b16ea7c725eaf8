# A selection whose signal efficiency is flat over the Dalitz plot of the uBoost paper (arXiv:1305.7248).
# Set EVSEL_DATA to the folder that holds dalitz/.

name: dalitz
samples:
  signal: {role: signal, files: "${EVSEL_DATA}/dalitz/dalitzdata.root", where: labels == 1, normalised: true}
  background: {role: background, files: "${EVSEL_DATA}/dalitz/dalitzdata.root", where: labels == 0, normalised: true}

features: [Y1, Y2, Y3]
classifiers:
  flat: {model: boosting, decorrelate: [M2AB, M2AC], flat_in: signal}
  plain: {model: boosting}
folds: 2
cut: {criterion: efficiency, value: 0.7}
