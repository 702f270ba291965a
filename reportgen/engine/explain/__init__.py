"""The machinery behind explanations of the model and of single predictions."""
