"""Formatting and parsing of numbers and text for display."""

import html
import math

from engine.core import limits

_MINUS_SIGN = "−"
_SI_PREFIXES = ("", "k", "M", "G")
_MAX_POSITIONAL_MAGNITUDE = 1e12
_MIN_RELATIVE_ERROR = 1e-9
_MAX_DECIMAL_COUNT = 9


def use_minus_sign(number_text: str) -> str:
    """Replace each hyphen with the typographic minus sign."""
    return number_text.replace("-", _MINUS_SIGN)


def format_number(value: float, digit_count: int = 6) -> str:
    """Format `value` to `digit_count` significant digits, or in full if its integer part is longer."""
    if 10**digit_count <= abs(value) < _MAX_POSITIONAL_MAGNITUDE:
        return use_minus_sign(f"{value:,.0f}")
    return use_minus_sign(f"{value + 0.0:.{digit_count}g}")  # adding 0.0 converts -0.0 to 0.0


def format_exact(value: float) -> str:
    """Return the shortest text that parses to exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def parse_number(text: str) -> float | None:
    """Parse a typed number. Return None if it is invalid or its magnitude exceeds `limits.MAX_MAGNITUDE`.

    A comma is accepted as a decimal mark unless it could be a thousands separator, so "1,000" is invalid.
    """
    text = text.strip().replace(_MINUS_SIGN, "-")
    integer_part, comma, fractional_part = text.partition(",")
    if comma and len(fractional_part) == 3 and integer_part.strip("+-0"):
        return None
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) <= limits.MAX_MAGNITUDE else None


def format_si(value: float) -> str:
    """Format a non-negative `value` to three significant digits with an SI prefix, as in "12.3 k"."""
    prefix_index = min(int(math.log10(max(value, 1))) // 3, len(_SI_PREFIXES) - 1)
    mantissa = f"{value / 1000**prefix_index:.3g}".replace("1e+03", "1000")
    return f"{mantissa} {_SI_PREFIXES[prefix_index]}".strip()


def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage, or in scientific notation if it is below 0.01%."""
    if fraction >= 1e-4 or fraction == 0:
        return f"{100 * fraction:.3g}%"
    return f"{fraction:.1e}"


def format_with_error(mean: float, error: float) -> str:
    """Format "mean ± error", with two significant digits of `error`. A negligible or infinite error is omitted."""
    if not _MIN_RELATIVE_ERROR * abs(mean) < error < math.inf:
        return format_number(mean, 4 if abs(mean) < 1 else 6)
    decimal_count = min(_MAX_DECIMAL_COUNT, max(0, 1 - math.floor(math.log10(error))))
    return use_minus_sign(f"{mean:,.{decimal_count}f} ± {error:,.{decimal_count}f}")


def format_duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def capitalize_first(text: str) -> str:
    """Convert the first character to upper case. Unlike `str.capitalize`, this leaves the others unchanged."""
    return text[:1].upper() + text[1:]


def format_tooltip(text: str) -> str:
    """Escape `text` as rich text, because Qt interprets any tooltip that resembles HTML."""
    return f"<p>{html.escape(text)}</p>"
