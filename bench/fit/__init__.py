"""Fits the default filter's parameters to recordings with truth, and scores it on cached evidence."""
