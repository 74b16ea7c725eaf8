# Two moons and 20 outliers. k-means and Ward's linkage look for round clusters and cut the moons across.
# DBSCAN follows the density, and calls most outliers noise.

name: cluster_shapes
toys: {folder: ../../data/moons_with_outliers, set: moons_with_outliers}
samples:
  upper: {role: background, files: ../../data/moons_with_outliers/upper.root, normalised: true}
  lower: {role: background, files: ../../data/moons_with_outliers/lower.root, normalised: true}
  outliers: {role: background, files: ../../data/moons_with_outliers/outliers.root, normalised: true}
event_id: event

explore:
  features: [x1, x2]
  scaler: none
  methods:
    kmeans: {params: {n_clusters: 2}}
    ward: {method: agglomerative, params: {n_clusters: 2}}
    dbscan: {params: {eps: 0.15, min_samples: 5}}
