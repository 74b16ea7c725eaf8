# Ridge regression on the diabetes data, scored once on the usual test part.

name: diabetes
toys: {folder: ../../data/diabetes, set: diabetes}
samples:
  patients: {role: signal, files: ../../data/diabetes/patients.root, normalised: true}

folds: {by: fold}
holdout: {fold: 5}
calibrations:
  ridge:
    model: ridge
    params: {alpha: 1}
    target: progression
    features: [age, sex, bmi, bp, s1, s2, s3, s4, s5, s6]
    preprocess: {scaler: none}
