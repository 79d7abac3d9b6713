"""From things and orders to the controls to hold. It knows no window, and sends nothing."""
