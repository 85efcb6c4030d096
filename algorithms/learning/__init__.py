"""What the models share: folds, baselines, the evaluation, inputs and the model file."""
