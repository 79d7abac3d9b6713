"""The Policy that follows a task's written steps."""
