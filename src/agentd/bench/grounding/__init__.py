"""The grounding benchmark: how often a description leads to the right point."""
