"""The errors that are reported to the user without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Invalid input. The message names the file, the location in it and the cause."""


class DivergenceError(ArithmeticError):
    """Training produced non-finite or exploding weights. The message names the setting to change."""


@contextmanager
def error_context(location: object) -> Iterator[None]:
    """Re-raise an InputError or OSError as an InputError prefixed with `location`, such as a path or a key."""
    try:
        yield
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{location}: {cause}") from None


def check_choice(flag: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{flag} {value}: must be one of {', '.join(choices)}")
