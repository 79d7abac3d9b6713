"""Plays a game. loop.py shows the design: observe, decide, act, verify, recover."""
