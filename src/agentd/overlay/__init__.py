"""The live overlay. The daemon imports `link` alone; all that needs Qt runs in a process of its own."""
