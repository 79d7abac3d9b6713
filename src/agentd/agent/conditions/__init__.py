"""Evaluates a config's conditions and sensors on the screen and on files."""
