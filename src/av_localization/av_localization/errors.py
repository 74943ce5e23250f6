"""The one error that users are meant to read."""


class InputError(Exception):
    """A file, topic or setting cannot be used. The message is one line: the cause, then the remedy."""
