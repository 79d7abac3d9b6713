"""What a run is doing and has done: its state, events, status, record and metrics."""
