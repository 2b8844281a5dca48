"""Pieces of the sentences that users read."""

from collections.abc import Sequence


def listing(names: Sequence[object], most: int = 5) -> str:
    """The first `most` names, and a count of the rest.

    >>> listing(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    shown = ", ".join(str(name)[:200] for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
