"""The card that displays one lesson step: its text, formulas and challenge, and the navigation buttons."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QFont
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QProgressBar, QScrollArea, QWidget

from engine.lessons.lesson import Lesson
from engine.lessons.session import StepReport, StepState
from gui.lessons.challenge_box import ChallengeBox
from gui.lessons.navigation import LessonNavigator
from gui.lessons.typesetting import FormulaView, TemplateLabel
from gui.widgets.layout import (
    create_button,
    create_column,
    create_group,
    create_label,
    create_live_label,
    create_row,
    create_tool_button,
)

_MIN_REDRAW_INTERVAL_MS = 200  # typesetting is slow, and numbers that change faster are unreadable
_SCROLL_DELAY_MS = 50  # lets the layout update the scroll range first
_WIDTH_IN_DIGITS = 38
_HORIZONTAL_MARGINS = 20

# Relative to the application font, which projector mode has already enlarged.
_TITLE_FONT_SCALE = 1.4
_TEXT_FONT_SCALE = 1.12
_PROJECTOR_TEXT_FONT_SCALE = 1.04


class LessonPage(QFrame):
    """The page of one step. A new page is created each time a step is displayed.

    Args:
        header_actions: The actions to display as tool buttons beside the chapter's name.

    Attributes:
        step: The step as it is displayed, with its fallback instructions if the scene is the fallback.
        origin_label: Says where the scene came from, if that could be unclear.
        restart_button: Restarts an outdated step from the step that it continues. None on other steps.
    """

    def __init__(
        self,
        navigator: LessonNavigator,
        lesson: Lesson,
        step_index: int,
        state: StepState,
        report: StepReport,
        header_actions: Sequence[QAction],
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName("The lesson")
        self.step_key = lesson.step_keys[step_index]
        self.step = lesson.steps[step_index]
        if state.uses_fallback:
            self.step = self.step.with_fallback_instructions()

        self._latest_report = report
        self._displayed_report = report
        self._redraw_timer = QTimer(self, singleShot=True, interval=_MIN_REDRAW_INTERVAL_MS)
        self._redraw_timer.timeout.connect(self._redraw_if_changed)

        self._text_font = _scale_font(
            _PROJECTOR_TEXT_FONT_SCALE if navigator.is_projecting else _TEXT_FONT_SCALE
        )
        self._text_labels: list[TemplateLabel] = []
        self.formulas = [FormulaView(latex) for latex in self.step.formula]
        for formula in self.formulas:
            formula.setFont(self._text_font)
        self.challenge_box: ChallengeBox | None = None
        self.origin_label = create_label(style="muted", wrap=True)
        self.restart_button: QWidget | None = None

        self._scroll_area = _create_scroll_area(self._create_body(navigator, lesson, state))
        self._inspector_layout = create_column()
        self.setLayout(
            create_column(
                _create_header(self.step.chapter or lesson.title, header_actions),
                (self._scroll_area, 1),
                self._inspector_layout,
                _create_progress_bar(lesson, step_index),
                self._create_footer(navigator, lesson, step_index),
                margins=(12, 4, 8, 8),
            )
        )
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * _WIDTH_IN_DIGITS) + _HORIZONTAL_MARGINS)
        self._redraw()

    def embed_inspector(self, inspector: QWidget) -> None:
        """Display the step's controls below its text, in projector mode."""
        self._inspector_layout.addWidget(inspector)
        inspector.setAutoFillBackground(False)
        inspector.show()

    def show_report(self, report: StepReport) -> None:
        """Display `report` now, or when the minimum redraw interval has passed."""
        self._latest_report = report
        if not self._redraw_timer.isActive():
            self._redraw_if_changed()

    def _create_body(self, navigator: LessonNavigator, lesson: Lesson, state: StepState) -> list[QWidget]:
        step = self.step
        title_label = create_label(step.title, "heading", wrap=True)
        title_label.setFont(_scale_font(_TITLE_FONT_SCALE))
        widgets: list[QWidget] = [title_label]
        if origin_note := self._create_origin_note(navigator, lesson, state):
            widgets.append(origin_note)
        if step.text:
            widgets.append(self._create_text_label(step.text))
        widgets += self.formulas
        if step.do:
            instructions = QFrame()
            instructions.setObjectName("try")
            instructions.setLayout(
                create_column(self._create_text_label(f"**Try.** {step.do}"), margins=(9, 0, 0, 0))
            )
            widgets.append(instructions)
        if step.notice:
            widgets.append(self._create_text_label(f"**Notice.** {step.notice}"))
        if step.challenge:
            self.challenge_box = ChallengeBox(step.challenge, self._text_font)
            self.challenge_box.expanded.connect(self._scroll_to_bottom)
            widgets.append(self.challenge_box)
        return widgets

    def _create_text_label(self, template: str) -> TemplateLabel:
        label = TemplateLabel(template, self._text_font)
        self._text_labels.append(label)
        return label

    def _create_origin_note(
        self, navigator: LessonNavigator, lesson: Lesson, state: StepState
    ) -> QWidget | None:
        if state.is_outdated:
            self.origin_label.setText(f"“{self.step.continues}” has changed since you worked here.")
            self.restart_button = create_button(
                "Go on from that", "Start this step again from it", navigator.restart_step
            )
            return create_group(self.origin_label, self.restart_button)

        # The scene can be a fallback if this step, or any step that it continues, has one.
        step = self.step
        while step.continues and not step.otherwise:
            step = lesson.steps[lesson.get_step_index(step.continues)]
        if not step.otherwise:
            return None
        self.origin_label.setText(
            "With the ready-made machine" if state.uses_fallback else "With your own machine"
        )
        return self.origin_label

    def _create_footer(self, navigator: LessonNavigator, lesson: Lesson, step_index: int) -> QWidget:
        step_count = len(lesson.steps)
        back_button = create_button(
            "Back", "The step before (←, Page Up)", navigator.go_to_previous_step, "chevron-left"
        )
        back_button.setEnabled(step_index > 0)
        if step_index + 1 < step_count:
            self.next_button = create_button(
                "Next",
                "The next step (→, Page Down)",
                navigator.go_to_next_step,
                "chevron-right",
                primary=True,
            )
        else:
            self.next_button = create_button(
                "Finish",
                "Go to the gallery; your work is kept",
                navigator.leave_lesson,
                "check",
                primary=True,
            )
        self.next_button.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # puts the icon after the text
        position_label = create_label(
            f"{step_index + 1} of {step_count}", "muted", tooltip=_format_schedule(lesson, step_index)
        )
        footer = QWidget()
        footer.setLayout(create_row(back_button, None, position_label, None, self.next_button))
        return footer

    def _scroll_to_bottom(self) -> None:
        scroll_bar = self._scroll_area.verticalScrollBar()
        QTimer.singleShot(_SCROLL_DELAY_MS, self, lambda: scroll_bar.setValue(scroll_bar.maximum()))

    def _redraw_if_changed(self) -> None:
        if self._latest_report != self._displayed_report:
            self._redraw()
            self._redraw_timer.start()

    def _redraw(self) -> None:
        report = self._latest_report
        self._displayed_report = report
        for label in self._text_labels:
            label.show_metrics(report.metrics)
        for formula in self.formulas:
            formula.show_metrics(report.metrics)
        if self.challenge_box:
            self.challenge_box.show_metrics(report.metrics)
            self.challenge_box.set_solved(report.is_solved)


def _scale_font(scale: float) -> QFont:
    font = QApplication.font()
    font.setPointSizeF(scale * font.pointSizeF())
    return font


def _create_header(chapter: str, actions: Sequence[QAction]) -> QHBoxLayout:
    chapter_label = create_live_label("chapter", tooltip=chapter)
    chapter_label.setText(chapter)
    return create_row((chapter_label, 1), *map(create_tool_button, actions), spacing=0)


def _create_scroll_area(widgets: Sequence[QWidget]) -> QScrollArea:
    content = QWidget()
    content.setLayout(create_column(*widgets, None, spacing=11, margins=(0, 0, 2, 0)))
    scroll_area = QScrollArea(widgetResizable=True)
    scroll_area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    scroll_area.setObjectName("page")
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll_area.setWidget(content)
    return scroll_area


def _create_progress_bar(lesson: Lesson, step_index: int) -> QProgressBar:
    progress_bar = QProgressBar(maximum=len(lesson.steps), value=step_index + 1, textVisible=False)
    progress_bar.setAccessibleName("Progress through the lesson")
    return progress_bar


def _format_schedule(lesson: Lesson, step_index: int) -> str:
    """Return the step's planned start time, or an empty string if the lesson gives no durations."""
    minutes = [step.minutes for step in lesson.steps]
    if not any(minutes):
        return ""
    return f"At the planned pace, this is minute {sum(minutes[:step_index]):g} of {sum(minutes):g}"
