# Thresholds under imbalance. With 1 % of signal, calling everything background has an accuracy of 0.99 and selects
# nothing. In closed form, a probability above 0.5, 0.2 and 0.05 has an efficiency of 0.28, 0.49 and 0.72, and a
# purity of 0.74, 0.47 and 0.21. tables/thresholds_logistic has the first two, and the cut is the third.

name: thresholds
toys: {folder: ../../data/rare_signal, set: rare_signal}
samples:
  signal: {role: signal, files: ../../data/rare_signal/signal.root, yield: 300}
  background: {role: background, files: ../../data/rare_signal/background.root, yield: 29700}
event_id: event

features: [x1, x2]
classifiers:
  logistic: {model: logistic, balance: false}   # the score is then the probability of signal
cut: {criterion: threshold, value: 0.05}
