"""Whom the head should face, and how it gets there."""
