"""From a description to a point on the frame."""
