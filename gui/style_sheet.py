"""The application's Qt style sheet, as a `str.format` template that `theme.apply_theme` fills in.

A selector such as `#card` matches the widgets with that object name, which the `style` parameter of
the widget factories sets.
"""

STYLE_SHEET_TEMPLATE = """
QToolBar {{ border: none; spacing: 2px; padding: 3px 8px; }}
QToolBar::separator {{ background: {line}; width: 1px; margin: 6px 8px; }}
QToolButton {{ border: none; border-radius: 6px; padding: 4px 5px; }}
QToolButton:hover {{ background: {line}; }}
QToolButton:checked {{ background: {accent_tint}; }}
QToolButton#sectionHeader {{ background: none; font-weight: bold; padding: 2px 0; }}
QPushButton {{ background: {card}; border: 1px solid {line}; border-radius: 6px; padding: 5px 8px; outline: none; }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton:checked {{ background: {accent_tint}; border-color: {accent}; }}
QPushButton#main {{ background: {accent}; color: {card}; border: none; font-weight: bold; padding: 7px 8px; }}
QPushButton:disabled, QPushButton#main:disabled {{ background: {window}; color: {muted}; }}
QLineEdit {{ background: {card}; border: 1px solid {line}; border-radius: 5px; padding: 2px 4px; }}
QLineEdit:focus {{ border-color: {accent}; }}
QComboBox {{ background: {card}; border: 1px solid {line}; border-radius: 5px; padding: 2px 0 2px 5px; }}
QComboBox {{ combobox-popup: 0; }}
QComboBox:hover, QComboBox:focus {{ border-color: {accent}; }}
QComboBox::drop-down {{ border: none; width: 18px; }}
QComboBox::down-arrow {{ image: url("{icon_directory}/chevron.svg"); }}
QComboBox QAbstractItemView {{
    selection-background-color: {accent_tint}; selection-color: {text}; qproperty-spacing: 2;
}}
QCheckBox::indicator {{ border: 1px solid {muted}; border-radius: 3px; width: 12px; height: 12px; }}
QCheckBox::indicator:checked {{
    border-color: {checked_indicator}; background: {checked_indicator}; image: url("{icon_directory}/tick.svg");
}}
QCheckBox::indicator:disabled {{ border-color: {line}; }}
QCheckBox::indicator:checked:disabled {{ background: {muted}; }}
QSlider::groove:horizontal {{ height: 4px; background: {line}; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {accent}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {accent}; width: 14px; margin: -5px 0; border-radius: 7px; }}
QProgressBar {{ border: none; background: {line}; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QScrollBar {{ background: transparent; border: none; }}
QScrollBar:vertical {{ width: 9px; }}
QScrollBar:horizontal {{ height: 9px; }}
QScrollBar::handle {{ background: {line}; border-radius: 4px; min-width: 24px; min-height: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QTabWidget::pane {{ background: {card}; border-radius: 8px; }}
QTabBar::tab {{ color: {muted}; padding: 5px 9px; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QSplitter::handle {{ background: none; }}
QStatusBar::item {{ border: none; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QToolTip {{ background: {card}; color: {text}; border: 1px solid {line}; padding: 4px; }}
#card {{ background: {card}; border-radius: 8px; }}
#muted {{ color: {muted}; }}
#key {{ color: {accent}; }}
#heading {{ font-weight: bold; }}
#hint {{ background: {accent_tint}; border-radius: 8px; }}
#notice {{ background: {card}; border: 1px solid {accent}; border-radius: 8px; }}
#warning {{ background: {warning_tint}; border-radius: 8px; }}
#chapter {{ color: {accent}; font-weight: bold; }}
#try {{ border: none; border-left: 3px solid {lesson_pointer}; }}
#solved {{ border: 2px solid {clamp}; border-radius: 8px; }}
#page, #page > QWidget, #page > QWidget > QWidget {{ background: transparent; border: none; }}
#gallery {{ background: {window}; border: none; outline: none; }}
#gallery::item {{ border-radius: 6px; padding: 2px 4px; }}
#gallery::item:hover {{ background: {line}; }}
#gallery::item:selected {{ background: {accent_tint}; color: {text}; }}
#gallery::item:disabled {{ background: none; color: {muted}; }}
"""
