"""Which model plays which role, and the one thread that asks them."""
