"""What the sensors deliver and what is wrong with it, for a recording and for live topics alike."""
