# XOR: no line parts the four corners. Logistic regression has an accuracy of about 0.5, one hidden neuron
# 0.75, and two or four 1.0. Two neurons often end in a local minimum, so a search tries several starts.

name: xor
toys: {folder: ../../data/xor, set: xor}
samples:
  signal: {role: signal, files: ../../data/xor/signal.root, normalised: true}
  background: {role: background, files: ../../data/xor/background.root, normalised: true}
event_id: event

features: [x1, x2]
classifiers:
  logistic: {model: logistic}
  one: {model: mlp, params: {hidden_layer_sizes: 1, activation: tanh, solver: lbfgs}}
  two:
    model: mlp
    params: {hidden_layer_sizes: 2, activation: tanh, solver: lbfgs}
    search: {params: {random_state: [1, 2, 3, 4]}, metric: log_loss}
  four: {model: mlp, params: {hidden_layer_sizes: 4, activation: tanh, solver: lbfgs}}
use: four
cut: {criterion: threshold, value: 0.5}
