"""The Policies, which say in words what to do next: written steps, the search, and free play."""
