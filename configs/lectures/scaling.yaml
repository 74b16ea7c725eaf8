# Nearest neighbours on Wine, with and without scaling. On the holdout, fold 5 of tables/accuracy_*, 1, 5 and 15
# neighbours have an accuracy of 0.778, 0.806 and 0.806 on raw features, and 0.972, 0.972 and 1.000 on scaled ones.
# Folds 0 to 4 of scaled_5 are a cross-validation: F1 is 0.894, 1.000, 0.967, 0.930 and 0.967.

name: scaling
toys: {folder: ../../data/wine, set: wine}
samples:
  cultivar_0: {role: signal, files: ../../data/wine/cultivar_0.root, normalised: true}
  cultivar_1: {role: background, files: ../../data/wine/cultivar_1.root, normalised: true}
  cultivar_2: {role: background, files: ../../data/wine/cultivar_2.root, normalised: true}
event_id: event
features: [alcohol, malic_acid, ash, alcalinity_of_ash, magnesium, total_phenols, flavanoids,
           nonflavanoid_phenols, proanthocyanins, color_intensity, hue, od280_od315_of_diluted_wines, proline]
folds: {by: fold}
holdout: {fold: 5}                # a fifth of the wines, on which no model trains
cut: {criterion: threshold, value: 0.5}

classifiers:
  raw_1: {model: knn, params: {n_neighbors: 1}, classes: process, balance: false, preprocess: {scaler: none}}
  raw_5: {model: knn, params: {n_neighbors: 5}, classes: process, balance: false, preprocess: {scaler: none}}
  raw_15: {model: knn, params: {n_neighbors: 15}, classes: process, balance: false, preprocess: {scaler: none}}
  scaled_1: {model: knn, params: {n_neighbors: 1}, classes: process, balance: false}
  scaled_5: {model: knn, params: {n_neighbors: 5}, classes: process, balance: false}
  scaled_15: {model: knn, params: {n_neighbors: 15}, classes: process, balance: false}
use: scaled_5
