"""Folders of sound, video and tables."""
