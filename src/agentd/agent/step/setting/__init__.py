"""The intent `set A to B`."""
