"""`agentd bench tasks`: whole tasks in real games, judged by the games' own files."""
