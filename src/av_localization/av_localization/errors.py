"""The one error that users are meant to read, and how a message lists choices."""

from collections.abc import Iterable

_MOST_LISTED = 30


class InputError(Exception):
    """A file, topic or setting cannot be used. The message is one line: the cause, then the remedy."""


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
