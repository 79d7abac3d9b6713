"""From things and orders to the controls to hold. It knows no window, no input and no clock but the frames'."""
