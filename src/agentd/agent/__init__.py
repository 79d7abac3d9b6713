"""The commands, the config and the loop that plays."""
