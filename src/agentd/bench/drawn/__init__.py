"""Labelled game-like screens of our own, for a computer that has no corpus."""
