"""Finds buttons, checkboxes, sliders and icons, and ties them to their captions."""
