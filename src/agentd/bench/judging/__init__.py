"""The benchmark of a model as Validator."""
