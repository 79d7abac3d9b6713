"""A steering step: it sets the helm to work, and watches until the step is over or something is wrong."""
