"""Each person's voice, separated from the rest."""
