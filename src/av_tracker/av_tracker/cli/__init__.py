"""The `avtrack` command."""
