"""Makes the two networks that find and name controls. See docs/detector.md."""
