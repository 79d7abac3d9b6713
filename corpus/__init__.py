"""The labelled corpus of game frames, and the tools that capture it."""
