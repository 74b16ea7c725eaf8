# A dense cloud and 10 % of scattered points, which the local outlier factor ranks first.

name: local_outliers
toys: {folder: ../../data/cloud, set: cloud}
samples:
  cloud: {role: background, files: ../../data/cloud/cloud.root, normalised: true}
  scattered: {role: background, files: ../../data/cloud/scattered.root, normalised: true}
event_id: event

explore:
  features: [x1, x2]
  flagged: 0.1
  methods:
    lof: {params: {n_neighbors: 20}}
    isolation_forest: {}
