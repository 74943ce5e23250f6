"""Learning a rig from a recording."""
