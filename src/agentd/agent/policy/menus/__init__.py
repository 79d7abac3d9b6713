"""What the search and free play know about menus and goals: labels, questions, settings rows."""
