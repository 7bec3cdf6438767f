"""Pieces of the messages that several engines write."""

from collections.abc import Collection

MOST_NAMED = 10


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(sorted(names)[:MOST_NAMED]) + more
