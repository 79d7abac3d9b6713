"""How the user takes the controls back: commands, global keys and the mouse."""
