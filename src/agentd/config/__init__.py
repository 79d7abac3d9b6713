"""A game's config file: its tables, and how one is found."""
