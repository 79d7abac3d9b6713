"""`agentd record`: the user plays, and gets a task in words."""
