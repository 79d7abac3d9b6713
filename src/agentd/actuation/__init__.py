"""Sending input to the game, and refusing to."""
