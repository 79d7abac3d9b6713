"""What to try when a step has failed: the no-progress ladder and its rungs."""
