"""`agentd bench speed`: the pipeline and its baselines, in turn in one run."""
