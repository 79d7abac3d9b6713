"""Ranks a frame's marks against a description, without a language model."""
