"""Puts a run together. This is the only place where the parts are wired."""
