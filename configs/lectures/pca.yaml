# The principal components of Wine. Unscaled, proline makes a first component of 99.8 % of the variance.
# Standardised, the first two hold 36.2 % and 19.2 %, and eight pass 90 %.

name: pca
toys: {folder: ../../data/wine, set: wine}
samples:
  cultivar_0: {role: background, files: ../../data/wine/cultivar_0.root, normalised: true}
  cultivar_1: {role: background, files: ../../data/wine/cultivar_1.root, normalised: true}
  cultivar_2: {role: background, files: ../../data/wine/cultivar_2.root, normalised: true}
event_id: event

explore:
  features: [alcohol, malic_acid, ash, alcalinity_of_ash, magnesium, total_phenols, flavanoids,
             nonflavanoid_phenols, proanthocyanins, color_intensity, hue, od280_od315_of_diluted_wines, proline]
  methods:
    raw: {method: pca, scaler: none}
    standardised: {method: pca}
