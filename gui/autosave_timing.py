"""The delays that the autosaves of scenes and of lessons share."""

EDIT_DELAY_SECONDS = 2.0
"""The time from an edit to the next autosave."""

RUNNING_INTERVAL_SECONDS = 10.0
"""The time between autosaves of a scene that changes without edits."""

THROTTLE_FACTOR = 15
"""The minimum pause after an autosave, as a multiple of its duration. It limits the cost for a large scene."""
