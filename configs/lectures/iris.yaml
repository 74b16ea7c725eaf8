# Iris has three species, but two of them overlap, so the elbow lies at 2 or 3.

name: iris
toys: {folder: ../../data/iris, set: iris}
samples:
  setosa: {role: background, files: ../../data/iris/setosa.root, normalised: true}
  versicolor: {role: background, files: ../../data/iris/versicolor.root, normalised: true}
  virginica: {role: background, files: ../../data/iris/virginica.root, normalised: true}
event_id: event

explore:
  features: [sepal_length, sepal_width, petal_length, petal_width]
  methods: [pca, kmeans, agglomerative]
