"""The particle filters of every method."""
