"""A paint device that forwards to another painter, using only primitives that all image viewers display alike.

On screen, plots use cosmetic pens, unit layers are tiny scaled images, and the window clips each widget. In an
exported file the pens would be too thin or too thick, the images blurred, and the clipping lost.
"""

import math
from typing import Any, override

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPaintEngineState,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
    QTextItem,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from gui.widgets.images import EXPORT_PIXEL_RATIO

_COLOR_DEPTH = 32
_MAX_UPSCALED_SIDE = 4000  # pixels
_ROUNDING_TOLERANCE = 0.01


class ExportPaintDevice(QPaintDevice):
    """A device with the size and resolution of `view`, whose drawing goes to the painter `target`."""

    def __init__(self, view: QWidget, target: QPainter) -> None:
        super().__init__()
        self._view = view
        self._engine = _ForwardingPaintEngine(target)

    @override
    def paintEngine(self) -> QPaintEngine:
        return self._engine

    @override
    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        Metric = QPaintDevice.PaintDeviceMetric
        values = {
            Metric.PdmWidth: self._view.width(),
            Metric.PdmHeight: self._view.height(),
            Metric.PdmDepth: _COLOR_DEPTH,
            Metric.PdmDevicePixelRatio: 1,
            Metric.PdmDevicePixelRatioScaled: round(self.devicePixelRatioFScale()),
        }
        return values.get(metric, self._view.logicalDpiX())  # the other metrics in use are resolutions


class _ForwardingPaintEngine(QPaintEngine):
    """Some parameters have the type `Any`, because PySide's stubs differ from the arguments that it passes."""

    def __init__(self, target: QPainter) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._target = target
        self._transform = QTransform()
        target.setRenderHint(QPainter.RenderHint.Antialiasing)

    @override
    def begin(self, device: QPaintDevice) -> bool:
        return True

    @override
    def end(self) -> bool:
        return True

    @override
    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User  # which `is_exporting` tests for

    @override
    def updateState(self, state: QPaintEngineState) -> None:
        self._transform = state.transform()

    @override
    def drawPath(self, path: QPainterPath) -> None:
        self._draw_path(path, is_filled=True)

    @override
    def drawPolygon(self, points: Any, mode: Any, *_: Any) -> None:
        path = QPainterPath()
        path.addPolygon(QPolygonF([QPointF(point) for point in points]))
        is_closed = mode != QPaintEngine.PolygonDrawMode.PolylineMode
        if is_closed:
            path.closeSubpath()
        self._draw_path(path, is_filled=is_closed)

    @override
    def drawLines(self, lines: Any, *_: Any) -> None:
        path = QPainterPath()
        for line in map(QLineF, lines):
            path.moveTo(line.p1())
            path.lineTo(line.p2())
        self._draw_path(path, is_filled=False)

    @override
    def drawPixmap(self, target_rect: Any, pixmap: Any, source_rect: Any) -> None:
        self.drawImage(target_rect, pixmap.toImage(), source_rect)

    @override
    def drawImage(self, target_rect: Any, image: QImage, source_rect: Any, *_: Any, **__: Any) -> None:
        if source_rect.isEmpty() or not self._prepare_target(target_rect, self._transform):
            return
        image = image.copy(source_rect.toAlignedRect())
        is_smooth = self.painter().testRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if not is_smooth:
            # After nearest-neighbor upscaling, a viewer's interpolation blurs only the edges of the blocks.
            image = image.scaled(image.size() * self._compute_upscale_factor(target_rect, source_rect))
        self._target.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_smooth)
        self._target.drawImage(target_rect, image)

    @override
    def drawTextItem(self, point: Any, item: QTextItem) -> None:
        bounds = QRectF(point.x(), point.y() - item.ascent(), item.width(), item.ascent() + item.descent())
        if self._prepare_target(bounds, self._transform):
            self._target.setPen(self.painter().pen())
            self._target.setFont(item.font())
            self._target.drawText(point, item.text())

    def _draw_path(self, path: QPainterPath, is_filled: bool) -> None:
        pen = QPen(self.painter().pen())
        brush = self.painter().brush()
        transform = self._transform
        if pen.isCosmetic():
            # An ordinary pen has the same width if the transform is applied to the path beforehand.
            pen.setWidthF(pen.widthF() or 1)
            pen.setCosmetic(False)
            brush.setTransform(brush.transform() * transform)
            path = transform.map(path)
            transform = QTransform()
        margin = pen.widthF() / 2
        if self._prepare_target(
            path.controlPointRect().adjusted(-margin, -margin, margin, margin), transform
        ):
            self._target.setPen(pen)
            self._target.setBrush(brush if is_filled else Qt.BrushStyle.NoBrush)
            self._target.drawPath(path)

    def _compute_upscale_factor(self, target_rect: QRectF, source_rect: QRectF) -> int:
        scale = EXPORT_PIXEL_RATIO * self._transform.mapRect(target_rect).width() / source_rect.width()
        max_factor = _MAX_UPSCALED_SIDE // math.ceil(max(source_rect.width(), source_rect.height()))
        return max(1, min(math.ceil(scale - _ROUNDING_TOLERANCE), max_factor))

    def _prepare_target(self, bounds: QRectF, transform: QTransform) -> bool:
        """Set the target's clip, transform and opacity for one primitive. Return whether it is visible.

        Args:
            bounds: The primitive's bounding rectangle.
            transform: The mapping of `bounds` to device coordinates.
        """
        source = self.painter()
        device_bounds = transform.mapRect(bounds)
        clip_rect = device_bounds if self.systemClip().isEmpty() else QRectF(self.systemClip().boundingRect())
        if source.hasClipping():
            clip_rect &= self._transform.mapRect(source.clipBoundingRect())
        if not clip_rect.intersects(device_bounds):
            return False

        self._target.resetTransform()
        self._target.setClipping(False)
        if not clip_rect.contains(device_bounds):
            self._target.setClipRect(clip_rect)
        self._target.setTransform(transform)
        self._target.setOpacity(source.opacity())
        return True
