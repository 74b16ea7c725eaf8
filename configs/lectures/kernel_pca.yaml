# Two moons. The first component of kernel PCA parts them; no straight line does.

name: kernel_pca
toys: {folder: ../../data/moons, set: moons}
samples:
  upper: {role: background, files: ../../data/moons/upper.root, normalised: true}
  lower: {role: background, files: ../../data/moons/lower.root, normalised: true}
event_id: event

explore:
  features: [x1, x2]
  scaler: none
  methods:
    pca: {}
    kernel_pca: {params: {kernel: rbf, gamma: 15}}
