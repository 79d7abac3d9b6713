"""The ladder's third rung: finding a target that is further down a list, or is an unnamed icon."""
