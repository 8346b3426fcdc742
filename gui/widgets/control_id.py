"""Stable identifiers by which lesson files refer to controls."""

import re
import unicodedata

from PySide6.QtCore import QObject

_PROPERTY_NAME = "control_id"
_IGNORED_TEXT = re.compile(r"\(.*?\)|:|\.\.\.")


def normalize_control_id(text: str) -> str:
    """Remove case, mnemonics, parenthesized text, colons and ellipses, and apply NFKC, so that w1 matches w₁."""
    text = unicodedata.normalize("NFKC", text).replace("&", "")
    return " ".join(_IGNORED_TEXT.sub(" ", text).casefold().split())


def with_control_id[Control: QObject](control_id: str, control: Control) -> Control:
    """Set the id of `control` and return `control`. Use this if it has no label, or a label unlike its id."""
    control.setProperty(_PROPERTY_NAME, normalize_control_id(control_id))
    return control


def get_control_id(control: QObject) -> str:
    """Return the id of `control`, or "" if it has none."""
    return str(control.property(_PROPERTY_NAME) or "")


def ensure_control_id(control: QObject, label: str) -> str:
    """Return the id of `control`, after deriving it from `label` if it has none."""
    if not get_control_id(control):
        with_control_id(label, control)
    return get_control_id(control)
