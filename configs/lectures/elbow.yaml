# Four blobs. The within-cluster sum falls 5 times from k = 3 to 4, and then 1.1 times.

name: elbow
toys: {folder: ../../data/blobs, set: blobs}
samples:
  blob_0: {role: background, files: ../../data/blobs/blob_0.root, normalised: true}
  blob_1: {role: background, files: ../../data/blobs/blob_1.root, normalised: true}
  blob_2: {role: background, files: ../../data/blobs/blob_2.root, normalised: true}
  blob_3: {role: background, files: ../../data/blobs/blob_3.root, normalised: true}
event_id: event

explore:
  features: [x1, x2]
  methods: [kmeans, fuzzy_cmeans, agglomerative]
