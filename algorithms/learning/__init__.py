"""What the models share: folds, metrics, predictors and the model file."""
