"""The ladder's third rung: bringing a target into view that is there, but not to be seen."""
