"""The light and dark color themes, colormaps and icons."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from gui.style_sheet import STYLE_SHEET_TEMPLATE

ICON_DIRECTORY = Path(__file__).parent / "icons"
COLORMAP_SIZE = 256

# Based on the Okabe-Ito palette, which remains distinguishable with color vision deficiency.
SERIES_COLORS = ("#e69f00", "#3f9fe0", "#009e73", "#cc79a7", "#d55e00", "#8c7ae6", "#999999", "#b5a800")

LESSON_POINTER_COLOR = "#f08c00"
_DISABLED_ICON_COLOR = "#808a94a8"  # #AARRGGBB: translucent, so that it suits both themes
OPAQUE_ALPHA_MASK = 0xFF000000


@dataclass(frozen=True)
class Theme:
    """A set of "#rrggbb" colors.

    Attributes:
        window: The window's background.
        card: The background of cards, plots and input fields.
        line: Borders and separators.
        text: Primary text.
        muted: Secondary and disabled text.
        accent: Selections and primary buttons.
        accent_tint: The background of hints and selected items.
        warning_tint: The background of error messages.
        positive: Positive weights.
        negative: Negative weights.
        zero: The midpoint of the weight colormap.
        down: A spin in its low state.
        up: A spin in its high state.
        clamp: The outline of a clamped spin.
        frustrated: A frustrated bond.
    """

    window: str
    card: str
    line: str
    text: str
    muted: str
    accent: str
    accent_tint: str
    warning_tint: str
    positive: str
    negative: str
    zero: str
    down: str
    up: str = "#ffb734"
    clamp: str = "#00b884"
    frustrated: str = "#d94fd5"

    @cached_property
    def weight_colormap(self) -> list[int]:
        """A diverging colormap, from the most negative weight to the most positive."""
        return create_colormap(COLORMAP_SIZE, self.negative, self.zero, self.positive)

    @cached_property
    def spin_colormap(self) -> list[int]:
        """A sequential colormap, from the low state to the high state."""
        return create_colormap(COLORMAP_SIZE, self.down, self.up)


LIGHT = Theme(
    window="#f1f3f7",
    card="#ffffff",
    line="#d5dae4",
    text="#1c2333",
    muted="#5b6478",
    accent="#4a56d6",
    accent_tint="#e3e6fc",
    warning_tint="#ffeccc",
    positive="#d1401f",
    negative="#1469b8",
    zero="#f3f3f3",
    down="#21457f",
)
DARK = Theme(
    window="#14171f",
    card="#1e222d",
    line="#363c4d",
    text="#e7eaf2",
    muted="#9ba4b9",
    accent="#8d97ff",
    accent_tint="#2b3060",
    warning_tint="#4d3a14",
    positive="#ff7a54",
    negative="#4fb0ff",
    zero="#0b0c10",
    down="#2a4f92",
)

current = LIGHT
"""The active theme. Read it as `theme.current`, because `apply_theme` rebinds the name."""


def create_colormap(color_count: int, *stops: str) -> list[int]:
    """Interpolate linearly between evenly spaced "#rrggbb" `stops`. Return `color_count` 0xAARRGGBB values."""
    stop_channels = np.array([list(bytes.fromhex(stop.removeprefix("#"))) for stop in stops]).T
    positions = np.linspace(0, len(stops) - 1, color_count)
    red, green, blue = (
        np.interp(positions, range(len(stops)), channel).astype(np.int64) for channel in stop_channels
    )
    return (OPAQUE_ALPHA_MASK | red << 16 | green << 8 | blue).tolist()


def get_icon(name: str, color: str = "") -> QIcon:
    """Return the Material Design icon `name`, by default in the theme's text color."""
    return qtawesome.icon(f"mdi6.{name}", color=color or current.text, color_disabled=_DISABLED_ICON_COLOR)


def apply_theme(application: QApplication, theme: Theme) -> None:
    """Make `theme` current, and set the application's palette and style sheet."""
    global current
    current = theme
    application.setPalette(_create_palette(theme))
    application.setStyleSheet(
        STYLE_SHEET_TEMPLATE.format(
            **asdict(theme),
            icon_directory=ICON_DIRECTORY.as_posix(),
            checked_indicator=LIGHT.accent,
            lesson_pointer=LESSON_POINTER_COLOR,
        )
    )


def _create_palette(theme: Theme) -> QPalette:
    Role = QPalette.ColorRole
    text_roles = (Role.WindowText, Role.Text, Role.ButtonText)
    palette = QPalette(QColor(theme.card), QColor(theme.window))
    for color, roles in (
        (theme.card, (Role.Base, Role.ToolTipBase, Role.HighlightedText)),
        (theme.text, (*text_roles, Role.ToolTipText)),
        (theme.muted, (Role.PlaceholderText,)),
        (theme.accent, (Role.Highlight, Role.Accent, Role.Link)),
    ):
        for role in roles:
            palette.setColor(role, QColor(color))
    for role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.muted))
    return palette
