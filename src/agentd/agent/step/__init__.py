"""Carries out one intent: finds its target, checks that it is safe, and sends the input."""
