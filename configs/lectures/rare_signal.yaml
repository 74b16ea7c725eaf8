# 1,000 signal events among 99,000 of background: two unit Gaussians whose centres are 2.5 apart.
# In closed form the AUC is 0.9615, and the best sqrt(S + B)/S is 0.0657, at efficiency 0.420 and purity 0.552.

name: rare_signal
toys: {folder: ../../data/rare_signal, set: rare_signal}
samples:
  signal: {role: signal, files: ../../data/rare_signal/signal.root, yield: 1000}
  background: {role: background, files: ../../data/rare_signal/background.root, yield: 99000}
event_id: event

features: [x1, x2]
classifiers:
  logistic: {model: logistic}
cut: {criterion: cross_section, statistical_only: true}
