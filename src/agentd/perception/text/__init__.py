"""Finds and reads the text on a frame."""
