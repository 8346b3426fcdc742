"""Selection of the column, attribute or array that holds the weights or the fields, by its name."""

from collections.abc import Iterable, Sequence
from typing import Literal

from engine.core.errors import InputError
from engine.io.graphs.options import AmbiguousGraphError, GraphOptions, Interpretation
from engine.io.messages import format_list

# In lower case. The first two of each have priority over the rest.
WEIGHT_NAMES = (
    "weight",
    "weights",
    "w",
    "coupling",
    "couplings",
    "j",
    "jij",
    "j_ij",
    "w_ij",
    "value",
    "strength",
)
UNAMBIGUOUS_FIELD_NAMES = ("field", "fields", "h", "bias", "biases")
FIELD_NAMES = (*UNAMBIGUOUS_FIELD_NAMES, "b")  # b has other meanings too, such as blue

MAX_LISTED_NAMES = 6


def select_by_name(
    option: Literal["weights", "fields"],
    options: GraphOptions,
    candidates: Sequence[str],
    known_names: Sequence[str],
    location: str,
    accept_single: bool = False,
) -> str | None:
    """Return the candidate that the user requested, or else the only one with a known name.

    Args:
        option: What to select, which is also the field of `options` that holds the user's request.
        options: The user's options.
        candidates: The names in the file.
        known_names: The conventional names, in lower case. The first two have priority over the rest.
        location: The prefix of error messages.
        accept_single: Whether a sole candidate is selected even if its name is unknown.

    Returns:
        One of `candidates`, or None if there are none or the user requested "none".

    Raises:
        InputError: If the requested name is not a candidate.
        AmbiguousGraphError: If no rule selects exactly one candidate.
    """
    requested_name = options.weights if option == "weights" else options.fields
    if requested_name in candidates:
        return requested_name
    if requested_name == "none":
        return None
    if requested_name is not None:
        advice = f"choose among {_format_names(candidates)}" if candidates else "the file has none to choose"
        raise InputError(f"{location}: --{option} {requested_name} is not in the file; {advice}")
    if not candidates:
        return None

    for names in (known_names[:2], known_names):
        matches = [name for name in candidates if name.lower() in names]
        if len(matches) == 1:
            return matches[0]
    if accept_single and len(candidates) == 1:
        return candidates[0]

    interpretations = [
        Interpretation(f"the {option} are {name[:30]!r}", {option: name})
        for name in candidates[:MAX_LISTED_NAMES]
    ]
    default_description = "every weight is 1" if option == "weights" else "there are no fields"
    interpretations.append(Interpretation(default_description, {option: "none"}))
    raise AmbiguousGraphError(
        f"{location}: it is not clear whether {_format_names(candidates)} holds the {option}", interpretations
    )


def describe_unused(kind: str, names: Iterable[str], used_name: str | None) -> list[str]:
    """Return a note that lists the `names` other than `used_name`, or no note. `kind` is a plural noun."""
    unused_names = [name for name in names if name != used_name]
    return [f"unused {kind}: {_format_names(unused_names)}"] if unused_names else []


def _format_names(names: Sequence[str]) -> str:
    return format_list([repr(name[:30]) for name in names], MAX_LISTED_NAMES)
