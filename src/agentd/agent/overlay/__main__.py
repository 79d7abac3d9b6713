"""The overlay's process."""
