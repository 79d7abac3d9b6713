"""Labelled goals on screens that we draw, so that a model can be calibrated on any computer."""
