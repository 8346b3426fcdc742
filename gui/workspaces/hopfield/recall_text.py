"""The captions that explain the result of a recall."""

from engine.models.hopfield.memories import Memories
from engine.models.hopfield.recall import RecallOutcome, RecallResult

_MAX_LISTED_NAMES = 5

# The heading and the explanation of each outcome.
_TEMPLATES = {
    RecallOutcome.EMPTY: ("Nothing is stored yet", "Draw a picture on the atoms, and press Store."),
    RecallOutcome.CONVERGING: ("Not yet at rest", "Recall lets it roll downhill. {nearest}"),
    RecallOutcome.THERMAL: ("Too warm to rest", "Only at temperature 0 does it stop. {nearest}"),
    RecallOutcome.RECALLED: ("Recalled: {name}", "It rests on the memory, with every atom right."),
    RecallOutcome.INVERTED: ("Inverted: {name}", "Storing a picture digs a valley for its negative too."),
    RecallOutcome.MIXTURE: ("A spurious mixture", "Nobody stored this. It is a vote among {names}."),
    RecallOutcome.SPURIOUS: ("A spurious state", "It rests in a valley that nobody stored. {nearest}"),
    RecallOutcome.CYCLE: (
        "A cycle of two states",
        "Atoms that move all at once overshoot, back and forth for ever.",
    ),
    RecallOutcome.UNSTABLE: (
        "Not stable: {name}",
        "The other memories pull it out of shape, and it rests {distance} away.",
    ),
    RecallOutcome.CLAMPED: ("Held by the pins", "The pinned atoms keep it from every memory. {nearest}"),
}


def describe_recall_result(result: RecallResult, memories: Memories) -> tuple[str, str]:
    """Return a heading and an explanation."""
    names = [memories.get_name(index) for index in result.memory_indices]
    distance = "1 atom" if result.hamming_distance == 1 else f"{result.hamming_distance:,} atoms"
    if not names:
        nearest = ""
    elif result.outcome is RecallOutcome.CONVERGING and result.hamming_distance == 0:
        nearest = f"This is {names[0]}, but the weights will not hold it."
    else:
        nearest = f"The nearest memory is “{names[0]}”, which differs in {distance}."
    fields = {
        "name": names[0] if names else "",
        "names": ", ".join(names) if len(names) <= _MAX_LISTED_NAMES else f"{len(names)} memories",
        "distance": distance,
        "nearest": nearest,
    }
    heading, explanation = _TEMPLATES[result.outcome]
    return heading.format(**fields), explanation.format(**fields)
