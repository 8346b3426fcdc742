"""Renders a step's text and formulas, replacing `<metric>` placeholders with the current values."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import override

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from engine.lessons.goals import MetricValue
from engine.lessons.lesson import METRIC_PLACEHOLDER
from gui import theme
from gui.text import format_number, format_percent

_SVG_FONT_SIZE = 20  # pixels per em in the SVG, which is then scaled to fit
_FORMULA_FONT_SCALE = 1.25  # relative to the surrounding text
_PARAGRAPH_SPACING = 9  # in pixels

# Numbers with a magnitude in this range are rounded to integers.
_MIN_ROUNDED_MAGNITUDE = 1000
_MAX_ROUNDED_MAGNITUDE = 1e9

_BOLD = re.compile(r"\*\*(\S.*?)\*\*", re.DOTALL)
_ITALIC = re.compile(r"\*(\S[^*]*)\*")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_FORMATTED_NUMBER = re.compile(r"[\d,.e+−%-]+")
_EXPONENT = re.compile(r"e\+?(-?)0*(\d+)")
_UNSAFE_LATEX_CHARACTER = re.compile(r"[^\w ?↑↓.-]")


def format_metric(value: MetricValue) -> str:
    """Return "yes" or "no" for a bool, "?" for a missing value, and a number with 3 or 4 significant digits."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return value or "?"
    magnitude = abs(value)
    if magnitude < _MAX_ROUNDED_MAGNITUDE and (value.is_integer() or magnitude >= _MIN_ROUNDED_MAGNITUDE):
        return f"{round(value):,}".replace("-", "−")
    return format_number(value, 4 if magnitude >= 1 else 3)


def render_html(template: str, metrics: Mapping[str, MetricValue]) -> str:
    """Convert paragraphs, `**bold**`, `*italic*` and placeholders to HTML, and escape everything else."""
    fragments = []
    for index, fragment in enumerate(METRIC_PLACEHOLDER.split(template.strip())):
        is_placeholder = index % 2 == 1  # re.split alternates between literal text and the captured group
        if is_placeholder:
            value = html.escape(_format_placeholder(fragment, metrics)).replace("*", "&#42;")
            fragments.append(f'<span style="color: {theme.current.accent}">{value}</span>')
        else:
            fragments.append(html.escape(fragment))
    markup = _BOLD.sub(r"<b>\1</b>", "".join(fragments))
    markup = _ITALIC.sub(r"<i>\1</i>", markup)

    paragraphs = []
    for index, paragraph in enumerate(_PARAGRAPH_BREAK.split(markup)):
        top_margin = _PARAGRAPH_SPACING if index > 0 else 0
        paragraphs.append(f'<p style="margin: {top_margin}px 0 0 0; line-height: 108%">{paragraph}</p>')
    return "".join(paragraphs)


class TemplateLabel(QLabel):
    """A word-wrapped label that displays `render_html(template, metrics)`."""

    def __init__(self, template: str, font: QFont) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.setFont(font)
        self._template = template

    def show_metrics(self, metrics: Mapping[str, MetricValue]) -> None:
        self.setText(render_html(self._template, metrics))


class FormulaView(QWidget):
    """One line of LaTeX, scaled to fit the widget's width.

    The scale follows the largest size so far, so that the formula does not jitter as its numbers change.

    Attributes:
        plain_text: The source with its placeholders replaced. It is displayed if typesetting fails.
    """

    def __init__(self, template: str) -> None:
        super().__init__()
        self.plain_text = ""
        self._template = template
        self._renderer = QSvgRenderer(self)
        self._max_svg_width = 1.0
        self._max_svg_height = 1.0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def is_typeset(self) -> bool:
        return self._renderer.isValid()

    def show_metrics(self, metrics: Mapping[str, MetricValue]) -> None:
        def format_match(match: re.Match[str]) -> str:
            return _format_placeholder(match[1], metrics)

        plain_text = METRIC_PLACEHOLDER.sub(format_match, self._template)
        if plain_text == self.plain_text:
            return
        self.plain_text = plain_text
        self.setAccessibleName(plain_text)

        latex = METRIC_PLACEHOLDER.sub(lambda match: _to_latex(format_match(match)), self._template)
        if svg := _render_svg(latex, theme.current.text):
            self._renderer.load(svg)
            view_box = self._renderer.viewBoxF()
            self._max_svg_width = max(self._max_svg_width, view_box.width())
            self._max_svg_height = max(self._max_svg_height, view_box.height())
        self._update_height()
        self.update()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_height()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.is_typeset:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.plain_text)
                return
            size = self._renderer.viewBoxF().size() * self._scale
            left = (self.width() - self._max_svg_width * self._scale) / 2
            top = (self.height() - size.height()) / 2
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._renderer.render(painter, QRectF(left, top, size.width(), size.height()))

    @property
    def _scale(self) -> float:
        preferred_scale = _FORMULA_FONT_SCALE * self.fontInfo().pixelSize() / _SVG_FONT_SIZE
        return min(preferred_scale, self.width() / self._max_svg_width)

    def _update_height(self) -> None:
        formula_height = round(self._max_svg_height * self._scale) + 2
        self.setFixedHeight(max(self.fontMetrics().height(), formula_height))


def _format_placeholder(placeholder: str, metrics: Mapping[str, MetricValue]) -> str:
    """Format the metric that `placeholder` names, as a percentage if it ends with "%"."""
    value = metrics.get(placeholder.removesuffix("%"))
    if placeholder.endswith("%") and isinstance(value, float):
        return format_percent(value)
    return format_metric(value)


def _to_latex(formatted_value: str) -> str:
    """Convert a formatted metric to LaTeX in the accent color. Characters that could be markup are removed."""
    if _FORMATTED_NUMBER.fullmatch(formatted_value):
        latex = _EXPONENT.sub(r"{\\times}10^{\1\2}", formatted_value.replace("−", "-"))
        latex = latex.replace(",", r"\,").replace("%", r"\%")
    else:
        safe_text = _UNSAFE_LATEX_CHARACTER.sub("", formatted_value) or "?"
        latex = r"\text{" + safe_text + "}"
    return r"{\color{" + theme.current.accent + "}{" + latex + "}}"


@lru_cache(maxsize=256)
def _render_svg(latex: str, color: str) -> bytes | None:
    """Return None if `latex` cannot be parsed."""
    import ziamath  # imported late, because it takes 0.1 s

    ziamath.config.svg2 = False  # Qt does not render SVG <symbol> elements
    try:
        return ziamath.Latex(latex, size=_SVG_FONT_SIZE, color=color).svg().encode()
    except Exception:  # the parser's errors have no common base class
        return None
