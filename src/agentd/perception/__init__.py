"""From a window to marks."""
