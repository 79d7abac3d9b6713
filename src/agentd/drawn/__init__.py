"""Draws made-up game screens, for calibrating a model and for the benchmarks."""
