"""A setting as it stands on the screen. Steps, conditions, the search and the Validator all read it here."""
