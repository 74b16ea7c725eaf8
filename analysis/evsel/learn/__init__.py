"""Classifiers: models, folds, training, scoring and the model store."""
