"""From evidence to tracks, and the tools around them."""

__version__ = "0.1.0"
