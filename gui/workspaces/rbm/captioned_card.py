"""The frame around each part of the RBM and DBN viewports."""

from PySide6.QtWidgets import QFrame, QLayout, QWidget

from gui.widgets.layout import create_live_label, setup_card


class CaptionedCard(QFrame):
    """A card with a title above its contents and a caption below them.

    Args:
        items: Each widget or layout with its stretch factor, from top to bottom.
    """

    def __init__(self, *items: tuple[QWidget | QLayout, int]) -> None:
        super().__init__()
        self.title_label = create_live_label("heading")
        self.caption_label = create_live_label("muted")
        setup_card(self, self.title_label, *items, self.caption_label)

    def set_texts(self, title: str, caption: str) -> None:
        self.title_label.setText(title)
        self.caption_label.setText(caption)
