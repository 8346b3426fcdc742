"""The searchable list of lessons and presets."""

from typing import override

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QFont, QIcon, QKeyEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from engine.scenes.presets import Preset
from gui import text, theme
from gui.widgets.key_pointer import ENTER_KEYS
from gui.widgets.layout import create_line_edit

_NAME_ROLE = Qt.ItemDataRole.UserRole
_THUMBNAIL_SIZE = 44
_LESSON_BADGE_SIZE = 24
_LESSON_BADGE_COLOR = theme.SERIES_COLORS[5]
_LESSONS_TOPIC = "Lessons"
_MAX_QUERY_LENGTH = 60
_TITLE_WIDTH_SAMPLE = "Three pictures, sh"  # the text that must fit on one line


class PresetGallery(QListWidget):
    """Lessons and presets under collapsible topic headings. Besides the lessons, one topic is expanded at a time.

    Args:
        lessons: The title of each lesson, by name.
        presets: The presets, grouped by topic.

    Attributes:
        preset_selected: Emitted with the name of the preset or lesson that the user chooses.
        search: The search field.
        items_by_name: The list item of each preset and lesson.
        headings: The list item of each topic.
    """

    preset_selected = Signal(str)

    def __init__(self, lessons: dict[str, str], presets: list[Preset]) -> None:
        super().__init__()
        lesson_presets = [
            Preset(name, title, "lesson", "A guided lesson, step by step", _LESSONS_TOPIC)
            for name, title in lessons.items()
        ]
        self._presets = lesson_presets + presets
        self._expanded_topics = {_LESSONS_TOPIC}
        self._current_name = ""
        self.items_by_name: dict[str, QListWidgetItem] = {}
        self.headings: dict[str, QListWidgetItem] = {}

        self.search = create_line_edit(
            "Find a scene", "Search the scenes' titles, topics and hints (Ctrl+F)", _MAX_QUERY_LENGTH
        )
        self.search.setParent(self)
        self.search.setClearButtonEnabled(True)
        self.search.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._configure_list()

        for number, preset in enumerate(lesson_presets, start=1):
            badge = theme.get_icon(f"numeric-{number}-circle", _LESSON_BADGE_COLOR)
            pixmap = badge.pixmap(_LESSON_BADGE_SIZE, _LESSON_BADGE_SIZE)
            self._add_preset(preset, pixmap, height=2 * self.fontMetrics().height() + 4)
        for preset in presets:
            self._add_preset(preset, QPixmap(str(preset.thumbnail_path)), height=_THUMBNAIL_SIZE + 6)
        self._no_match_item = QListWidgetItem("No scene has those words.", self)
        self._no_match_item.setFlags(Qt.ItemFlag.NoItemFlags)

        self.itemClicked.connect(self._activate_item)
        self.search.textChanged.connect(self._update_items)
        self.search.returnPressed.connect(self._select_first_match)
        self._update_items()

    def set_current_preset(self, name: str) -> None:
        """Highlight the preset `name` and expand its topic. An unknown `name` clears the highlight."""
        self._current_name = name
        for preset in self._presets:
            if preset.name == name:
                self._expand_topic(preset.topic)
        self._update_items()
        self.setCurrentRow(self.row(self.items_by_name[name]) if name in self.items_by_name else -1)

    def begin_search(self) -> None:
        self.show()
        self.search.setFocus()
        self.search.selectAll()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.search.hasFocus():
            self._handle_search_key(event)
        elif event.key() in ENTER_KEYS and self.currentItem():
            self._activate_item(self.currentItem())
        else:
            super().keyPressEvent(event)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.search.setGeometry(2, 1, self.viewport().width() - 4, self.viewportMargins().top() - 4)
        if self.currentItem():
            self.scrollToItem(self.currentItem())

    @override
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.count():
            self._update_items()

    def _configure_list(self) -> None:
        self.setViewportMargins(0, self.search.sizeHint().height() + 6, 0, 0)
        self.setWordWrap(True)
        self.setIconSize(QSize(_THUMBNAIL_SIZE, _THUMBNAIL_SIZE))
        self.setObjectName("gallery")
        self.setAccessibleName("Gallery of scenes")
        self.setFixedWidth(_THUMBNAIL_SIZE + self.fontMetrics().horizontalAdvance(_TITLE_WIDTH_SAMPLE) + 28)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _add_preset(self, preset: Preset, pixmap: QPixmap, height: int) -> None:
        if preset.topic not in self.headings:
            self._add_heading(preset.topic)
        icon = QIcon()
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            icon.addPixmap(pixmap, mode)
        item = QListWidgetItem(icon, preset.title, self)
        item.setData(_NAME_ROLE, preset.name)
        item.setToolTip(text.format_tooltip(preset.hint))
        item.setSizeHint(QSize(0, height))
        self.items_by_name[preset.name] = item

    def _add_heading(self, topic: str) -> None:
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        font.setPointSizeF(0.95 * font.pointSizeF())
        preset_count = sum(preset.topic == topic for preset in self._presets)
        heading = QListWidgetItem(topic, self)
        heading.setFont(font)
        heading.setToolTip(text.format_tooltip(f"{topic}: {preset_count} to choose from"))
        heading.setSizeHint(QSize(0, self.fontMetrics().height() + 11))
        self.headings[topic] = heading

    def _handle_search_key(self, event: QKeyEvent) -> None:
        """Handle a key that the search field has ignored."""
        if event.key() == Qt.Key.Key_Escape:
            self.search.clear()
            self.search.clearFocus()
        elif event.key() == Qt.Key.Key_Down and (matches := self._find_matches()):
            self.setFocus()
            self.setCurrentItem(self.items_by_name[matches[0].name])

    def _has_query(self) -> bool:
        return bool(self.search.text().strip())

    def _find_matches(self) -> list[Preset]:
        """Return the presets that contain every search term, starting with those that match by title."""
        terms = self.search.text().lower().split()

        def contains_terms(searched_text: str) -> bool:
            return all(term in searched_text.lower() for term in terms)

        matches = [preset for preset in self._presets if contains_terms(" ".join(preset))]
        return sorted(matches, key=lambda preset: not contains_terms(preset.title))

    def _update_items(self) -> None:
        """Show the search results, or without a query the presets of the expanded topics."""
        has_query = self._has_query()
        matches = self._find_matches()
        visible_presets = [preset for preset in matches if has_query or preset.topic in self._expanded_topics]
        for preset in self._presets:
            self.items_by_name[preset.name].setHidden(preset not in visible_presets)

        visible_topics = {preset.topic for preset in visible_presets}
        for topic, heading in self.headings.items():
            is_expanded = topic in visible_topics
            heading.setHidden(has_query and not is_expanded)
            heading.setForeground(self.palette().text() if is_expanded else self.palette().placeholderText())
            heading.setText(f"{'▾' if is_expanded else '▸'} {topic}")
            heading.setData(
                Qt.ItemDataRole.AccessibleTextRole, f"{topic}, {'open' if is_expanded else 'closed'}"
            )
        self._no_match_item.setHidden(bool(matches))

    def _select_first_match(self) -> None:
        if self._has_query() and (matches := self._find_matches()):
            self.search.clear()
            self.preset_selected.emit(matches[0].name)

    def _activate_item(self, item: QListWidgetItem) -> None:
        if name := item.data(_NAME_ROLE):
            self.preset_selected.emit(name)
            return
        for topic, heading in self.headings.items():
            if heading is item:
                self._toggle_topic(topic)

    def _toggle_topic(self, topic: str) -> None:
        if topic in self._expanded_topics:
            self._expanded_topics.remove(topic)
        else:
            self._expand_topic(topic)
        self._update_items()
        if not self.hasFocus() and self._current_name in self.items_by_name:
            self.setCurrentItem(self.items_by_name[self._current_name])
        self._scroll_to_topic(topic)

    def _expand_topic(self, topic: str) -> None:
        """Expand `topic` and collapse the others. The lessons expand and collapse independently."""
        if topic != _LESSONS_TOPIC:
            self._expanded_topics &= {_LESSONS_TOPIC}
        self._expanded_topics.add(topic)

    def _scroll_to_topic(self, topic: str) -> None:
        """Show the heading of `topic` and as many of its presets as fit."""
        last_preset = [preset for preset in self._presets if preset.topic == topic][-1]
        self.scrollToItem(self.items_by_name[last_preset.name])
        self.scrollToItem(self.headings[topic])
