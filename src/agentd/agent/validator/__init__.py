"""Says whether the task is done. Nothing else can declare a success."""
