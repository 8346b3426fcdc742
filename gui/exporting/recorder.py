"""Recording of a live view as an animated GIF."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEventLoop, QObject, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from engine.io.gif import GifWriter
from gui import theme
from gui.exporting.figures import render_screenshot
from gui.session import Session
from gui.widgets.banner import NoticeArea
from gui.widgets.images import fit_rectangle
from gui.widgets.layout import create_button

_MAX_DURATION_SECONDS = 30
_MAX_FRAME_SIZE = QSize(800, 600)
_FRAME_INTERVAL_MS = 80


class GIFRecorder(QObject):
    """Records `view` from construction on, and then writes the GIF to `path`.

    Recording ends at a call of `stop`, at the maximum duration, or when `view` is hidden.
    """

    def __init__(self, view: QWidget, path: Path, session: Session, notices: NoticeArea) -> None:
        super().__init__(notices)
        self._view = view
        self._path = path
        self._session = session
        self._notices = notices
        self._writer = GifWriter()
        self._start_time = time.perf_counter()
        self._timer = QTimer(self, interval=_FRAME_INTERVAL_MS)
        self._timer.timeout.connect(self._on_timeout)

        stop_button = create_button("Stop and save", "End the recording, and write it", self.stop, "stop")
        self._banner = notices.show_notice("recording", "Recording", stop_button, closable=False)
        # The banner resizes the view, so the layout must be updated before the frame size is chosen.
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        if not isValid(view):
            notices.dismiss_notice("recording")
            notices.show_notice("export", "Nothing was recorded, because another scene opened meanwhile.")
            return

        max_size = _MAX_FRAME_SIZE.boundedTo(view.size())
        self._frame_size = view.size().scaled(max_size, Qt.AspectRatioMode.KeepAspectRatio)
        self._record_frame()
        self._timer.start()

    @property
    def _elapsed_seconds(self) -> float:
        return time.perf_counter() - self._start_time

    def stop(self) -> None:
        """End the recording, if it is in progress, and write the file on the writer thread."""
        if not self._timer.isActive():
            return
        self._timer.stop()

        # The callbacks do not refer to `self`, which can be deleted before the write completes.
        writer = self._writer
        path = self._path
        notices = self._notices
        duration_seconds = self._elapsed_seconds
        self._writer = GifWriter()  # so that the frames are freed after the write

        def on_success(frame_count: int) -> None:
            noun = "frames" if frame_count > 1 else "frame"
            notices.show_notice("export", f"Recorded {frame_count} {noun} in {path}")

        notices.show_notice("recording", f"Writing {path.name}…", closable=False)
        self._session.write_async(
            lambda: writer.write(path, duration_seconds),
            on_success,
            on_finished=lambda: notices.dismiss_notice("recording"),
        )

    def _on_timeout(self) -> None:
        if self._elapsed_seconds > _MAX_DURATION_SECONDS or not self._view.isVisible():
            self.stop()
        else:
            self._record_frame()

    def _record_frame(self) -> None:
        if not self._view.updatesEnabled():  # its layout is being rebuilt
            return
        seconds = self._elapsed_seconds
        self._writer.add_frame(self._capture_pixels(), seconds)
        self._banner.show_message(
            f"Recording {self._path.name}: {seconds:.0f} s of at most {_MAX_DURATION_SECONDS}"
        )

    def _capture_pixels(self) -> NDArray[np.uint8]:
        """Return the view as RGB of shape (height, width, 3). A view that has been resized is letterboxed."""
        image = QImage(self._frame_size, QImage.Format.Format_RGBX8888)
        image.fill(theme.current.card)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            target_rect = fit_rectangle((self._view.height(), self._view.width()), QRectF(image.rect()))
            painter.drawImage(target_rect, render_screenshot(self._view))
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
        return pixels[..., :3].copy()
