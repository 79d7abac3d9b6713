"""The game's process, its window, and the private display of a headless run."""
