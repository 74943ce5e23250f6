"""Tracks in the terms of ROS4HRI (REP-155)."""


def voice_id(track_id: int) -> str:
    """Ids become topic names, so they start with a letter."""
    return f"v{track_id}"
