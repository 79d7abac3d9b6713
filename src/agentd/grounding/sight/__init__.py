"""Finds things by their look, with an image-text model."""
