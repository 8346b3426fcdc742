"""Message bars for hints, errors and notices."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from gui.widgets.layout import create_button, create_column, create_label, create_row


class Banner(QFrame):
    """A message with optional buttons. It is hidden while its message is empty.

    Args:
        style: The object name that selects its style: "hint", "warning" or "notice".
        *bottom_widgets: Widgets for a row below the message.
        closable: Whether it has a Close button.
        inline_widgets: Widgets to the right of the message.
    """

    def __init__(
        self,
        style: str,
        *bottom_widgets: QWidget,
        closable: bool = False,
        inline_widgets: Sequence[QWidget] = (),
    ) -> None:
        super().__init__()
        self.setObjectName(style)
        self.message_label = create_label(wrap=True)
        message_row = create_row((self.message_label, 1), *inline_widgets)
        if closable:
            message_row.addWidget(create_button("Close", "Hide this message", self.hide))
        layout = create_column(message_row, margins=(12, 6, 8, 6))
        if bottom_widgets:
            layout.addLayout(create_row(*bottom_widgets))
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def show_message(self, message: str) -> None:
        self.message_label.setText(message)
        self.setVisible(bool(message))


class NoticeArea(QWidget):
    """A column of temporary banners, with at most one for each topic."""

    def __init__(self) -> None:
        super().__init__()
        self.banners: dict[str, Banner] = {}
        self._layout = create_column(spacing=0)
        self.setLayout(self._layout)

    def show_notice(self, topic: str, message: str, *buttons: QWidget, closable: bool = True) -> Banner:
        """Add a banner, which replaces any earlier banner of `topic`."""
        self.dismiss_notice(topic)
        banner = Banner("notice", closable=closable, inline_widgets=buttons)
        self.banners[topic] = banner
        self._layout.addWidget(banner)
        banner.show_message(message)
        return banner

    def dismiss_notice(self, topic: str) -> None:
        if banner := self.banners.pop(topic, None):
            banner.hide()
            banner.deleteLater()
