"""The work on every frame, 30 times a second. None of it waits for a model."""
