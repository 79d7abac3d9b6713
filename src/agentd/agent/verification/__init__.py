"""Says whether one action has worked, from the frames that follow it."""
