"""Play without written steps."""
