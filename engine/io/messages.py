"""Formatting of the readers' error messages."""

from collections.abc import Sequence

_MAX_ITEM_LENGTH = 60


def format_list(items: Sequence[str], max_items: int = 5) -> str:
    """Join up to `max_items` items and count the rest, as in "a, b and 3 more". Long items are truncated."""
    text = ", ".join(item[:_MAX_ITEM_LENGTH] for item in items[:max_items])
    omitted_count = len(items) - max_items
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
