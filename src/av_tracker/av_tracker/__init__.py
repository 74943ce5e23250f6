"""From evidence to tracks, and the tools around them."""
