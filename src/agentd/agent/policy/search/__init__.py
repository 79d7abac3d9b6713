"""The Policy that searches the menus for a goal."""
