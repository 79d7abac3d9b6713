"""The model Validator: judges a goal in plain words, if the model has earned the right to."""
