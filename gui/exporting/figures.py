"""Rendering of any widget to a high-resolution image or to SVG."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QColor, QImage, QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QPushButton, QScrollBar, QToolButton, QWidget

from engine.core.atomic import check_output_file, open_atomic
from gui import theme
from gui.exporting.paint_device import ExportPaintDevice
from gui.widgets.images import EXPORT_PIXEL_RATIO

_METERS_PER_INCH = 0.0254
_OVERLAY_CONTROL_TYPES = (QToolButton, QPushButton, QScrollBar)


def render_screenshot(view: QWidget) -> QImage:
    """Render `view` as it appears on the screen. This is fast enough for each frame of a recording."""
    image = _create_blank_image(view, pixel_ratio=1)
    with QPainter(image) as painter:
        _render_widget(view, painter)
    return image


def render_image(view: QWidget) -> QImage:
    """Render `view` as a figure, at `EXPORT_PIXEL_RATIO` times its logical size."""
    image = _create_blank_image(view, EXPORT_PIXEL_RATIO)
    with QPainter(image) as painter:
        _render_figure(view, painter)
    return image


def render_svg(view: QWidget) -> bytes:
    """Render `view` as a figure, and return the SVG document."""
    buffer = QBuffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setTitle("Spindream")
    generator.setResolution(view.logicalDpiX())  # so that the text has the size that the layout assumed
    generator.setSize(view.size())
    generator.setViewBox(view.rect())
    with QPainter(generator) as painter:
        painter.fillRect(view.rect(), QColor(theme.current.card))
        _render_figure(view, painter)
    return bytes(buffer.data().data())


def write_png(path: Path, image: QImage) -> None:
    check_output_file(path, (".png",))
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    with open_atomic(path) as stream:
        stream.write(bytes(buffer.data().data()))


def write_svg(path: Path, document: bytes) -> None:
    check_output_file(path, (".svg",))
    with open_atomic(path) as stream:
        stream.write(document)


def _create_blank_image(view: QWidget, pixel_ratio: int) -> QImage:
    image = QImage(view.size() * pixel_ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    dots_per_meter = round(view.logicalDpiX() / _METERS_PER_INCH)
    image.setDotsPerMeterX(dots_per_meter)
    image.setDotsPerMeterY(dots_per_meter)
    image.fill(QColor(theme.current.card))
    return image


def _render_figure(view: QWidget, target: QPainter) -> None:
    """Render `view` through an `ExportPaintDevice`, without its buttons and scroll bars."""
    controls = [
        control for control_type in _OVERLAY_CONTROL_TYPES for control in view.findChildren(control_type)
    ]
    plot_items = _find_plot_items(view)
    device = ExportPaintDevice(view, target)
    for item in plot_items:
        item.setExportMode(True)  # draws scatter points as shapes instead of cached sprites
    for control in controls:
        control.setMask(QRegion(-1, -1, 1, 1))  # unlike `hide`, an empty mask leaves the layout unchanged
    try:
        with QPainter(device) as painter:
            _render_widget(view, painter)
    finally:
        for control in controls:
            control.clearMask()
        for item in plot_items:
            item.setExportMode(False)


def _find_plot_items(view: QWidget) -> list[Any]:
    """Return the pyqtgraph items in `view` and in its descendants."""
    plots = list(view.findChildren(QGraphicsView))
    if isinstance(view, QGraphicsView):
        plots.append(view)
    return [item for plot in plots for item in plot.items() if hasattr(item, "setExportMode")]


def _render_widget(view: QWidget, painter: QPainter) -> None:
    # Called through the class, because `QGraphicsView.render` has a different signature.
    QWidget.render(view, painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
