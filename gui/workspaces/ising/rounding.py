"""Rounding of computed values that are then displayed in editable fields."""


def round_significant(value: float, digit_count: int) -> float:
    """Round `value` to `digit_count` significant decimal digits."""
    return float(f"{value:.{digit_count}g}")
