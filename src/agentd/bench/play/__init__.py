"""`agentd bench play`: steering in real windows, beside random keys."""
