"""The dialog that shows a dataset as the model will receive it, before it is imported."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImage, QStatusTipEvent
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.downloads import RemoteDataset
from engine.io.datasets.loading import DatasetLoader, DatasetSource, is_image_file_source
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import ReadOptions
from engine.io.datasets.pixels import get_image_size, resize_to_max_side
from engine.io.file_reader import ProgressCallback
from gui.importing.crop_view import CropView
from gui.importing.options_form import OptionsForm, replace_flags_with_titles
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.images import create_intensity_image
from gui.widgets.layout import (
    create_button,
    create_card,
    create_column,
    create_label,
    create_live_label,
    create_row,
)
from gui.widgets.tile_grid import TileGrid

_INITIAL_IMAGE_COUNT = 24  # shown while the rest are loading
_MAX_CACHE_BYTES = 256 * 2**20
_MAX_CROP_IMAGE_SIDE = 700  # pixels; a larger image is slow to draw
_MAX_LISTED_LABELS = 6
_MAX_LABEL_LENGTH = 20
_FORM_WIDTH_CHARACTERS = 33
_WARNING_LIST_LINES = 5


@dataclass(frozen=True)
class _LoadResult:
    dataset: ImageDataset
    first_image: NDArray[np.float32]  # uncropped, and downscaled for display
    summary: str


class ImportPreviewDialog(QDialog):
    """Loads a dataset in the background, and reloads it whenever an option changes. Show it with `open()`.

    Each load has two passes: the first few images, which appear at once, and then the whole dataset.

    Args:
        parent: The parent widget.
        session: Runs the loading on its reader thread.
        source: What to load.
        on_accept: Called with the dataset if the user accepts it.
        fixed_size: The (width, height) that the model requires, or None if the user may choose it.
        accept_text: The text of the accept button, if not the default.
        model: The input of an existing model, to which the columns of a table are matched.

    Attributes:
        dataset: The whole dataset under the current options, or None while it is loading or has failed to load.
    """

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        source: DatasetSource,
        on_accept: Callable[[ImageDataset], object],
        fixed_size: tuple[int, int] | None = None,
        accept_text: str = "",
        model: ModelInput | None = None,
    ) -> None:
        super().__init__(parent)
        self.dataset: ImageDataset | None = None
        self._session = session
        self._on_accept = on_accept
        self._fixed_size = fixed_size
        self._loader = DatasetLoader(source, _MAX_CACHE_BYTES, model)
        self._options: ReadOptions | None = None  # of the latest load; None while the form is invalid
        self._is_accept_pending = False  # whether the user accepted before the load finished

        is_single_image = isinstance(self._loader.source, Path) and is_image_file_source(source)
        default_accept_text = "Use the picture" if is_single_image else "Use the pictures"
        self.setWindowTitle(f"Open {_get_source_name(self._loader.source)}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        self.crop_view = CropView(fixed_size)
        self.form = OptionsForm(fixed_size, has_multiple_images=not is_single_image)
        self.tile_grid = TileGrid("The pictures just as the net will see them", 48)
        self.summary_label = create_label(wrap=True)
        self.error_banner = Banner("warning")
        self.warning_list = self._create_warning_list()
        self.accept_button = create_button(
            accept_text or default_accept_text, "Take what is shown", self.accept, primary=True
        )
        self.retry_button = create_button("Try again", "Read or download it again", self._reload)
        self._status_label = create_live_label("muted")
        self._build_layout(is_single_image)

        self.form.changed.connect(self._reload_if_changed)
        self.form.combo_boxes["fit"].currentIndexChanged.connect(self._on_fit_changed)
        # Otherwise the dialog could close while the user is choosing a label file.
        self.form.label_file_button.pressed.connect(self._cancel_pending_accept)
        self.crop_view.changed.connect(self._reload_if_changed)
        session.busy_changed.connect(self._status_label.setText)
        self._reload()

    @override
    def accept(self) -> None:
        """Close and call `on_accept`, either now or when the current load finishes."""
        if focused_widget := self.focusWidget():
            focused_widget.clearFocus()  # commits a number that is still being typed
        if self.dataset is None:
            self._is_accept_pending = self.accept_button.isEnabled()
            return
        super().accept()
        self._on_accept(self.dataset)

    @override
    def reject(self) -> None:
        self._session.cancel_read()
        super().reject()

    @override
    def done(self, result: int) -> None:
        # Closing commits any edit in progress, which would start a load that outlives the dialog.
        self.form.blockSignals(True)
        super().done(result)

    @override
    def event(self, event: QEvent) -> bool:
        # A number field reports invalid input as a status tip, and this dialog has no status bar.
        if isinstance(event, QStatusTipEvent) and event.tip():
            self.error_banner.show_message(event.tip())
            return True
        return super().event(event)

    def _create_warning_list(self) -> QPlainTextEdit:
        warning_list = QPlainTextEdit(readOnly=True)
        warning_list.setAccessibleName("The input that was skipped")
        warning_list.setFixedHeight(_WARNING_LIST_LINES * self.fontMetrics().height())
        warning_list.hide()
        return warning_list

    def _build_layout(self, is_single_image: bool) -> None:
        reset_button = create_button("Reset", "Put the frame back", self.crop_view.reset_crop)
        cancel_button = create_button("Cancel", "Leave the scene as it is", self.reject)
        for button in (reset_button, cancel_button, self.retry_button, self.form.label_file_button):
            button.setAutoDefault(False)
        self.accept_button.setDefault(True)
        self.form.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * _FORM_WIDTH_CHARACTERS))

        input_card = create_card(
            create_label("The picture" if is_single_image else "The first picture", "heading"),
            (self.crop_view, 1),
            create_row(create_label("Drag the frame to crop", "muted"), None, reset_button),
        )
        output_card = create_card(
            create_label("What the net will see", "heading"),
            (self.tile_grid, 1),
            self.summary_label,
            self.warning_list,
        )
        input_stretch = 5 if is_single_image else 2
        content_row = create_row((input_card, input_stretch), (output_card, 3), self.form, spacing=10)
        button_row = create_row((self._status_label, 1), self.retry_button, cancel_button, self.accept_button)
        self.setLayout(
            create_column(
                self.error_banner, (content_row, 1), button_row, spacing=8, margins=(10, 10, 10, 10)
            )
        )
        self.resize(1040, 560)

    def _on_fit_changed(self, index: int) -> None:
        crops_to_fit = index == 0  # padding and stretching accept any aspect ratio
        self.crop_view.set_aspect_size(self._fixed_size if crops_to_fit else None)

    def _cancel_pending_accept(self) -> None:
        self._is_accept_pending = False

    def _reload_if_changed(self) -> None:
        try:
            options = self.form.get_options(self.crop_view.crop)
        except InputError as error:
            self._options = None
            self._show_error(error)
            return
        if options != self._options:
            self._reload()

    def _reload(self) -> None:
        options = self.form.get_options(self.crop_view.crop)
        self._options = options
        self.dataset = None
        self._is_accept_pending = False
        self.accept_button.setEnabled(True)
        self.retry_button.hide()
        initial_count = min(_INITIAL_IMAGE_COUNT, options.count or _INITIAL_IMAGE_COUNT)
        self._start_load(replace(options, count=initial_count))

    def _start_load(self, options: ReadOptions) -> None:
        """Start a background load, which cancels the previous one."""
        is_download = isinstance(self._loader.source, RemoteDataset) and not self._loader.is_parsed
        description = "Downloading, in kilobytes" if is_download else "Reading"
        self._session.read_async(
            description, partial(_load_preview, self._loader, options), partial(self._on_loaded, options)
        )

    def _on_loaded(self, loaded_options: ReadOptions, result: _LoadResult | InputError) -> None:
        if isinstance(result, InputError):
            self._show_error(result)
            return
        requested_options = self._options
        assert requested_options is not None
        is_complete = loaded_options == requested_options or len(result.dataset.images) < _INITIAL_IMAGE_COUNT
        self._show_images(result.dataset)
        if is_complete:
            self._show_summary(result)
        self.crop_view.set_image(result.first_image)
        if self._options != requested_options:
            return  # an image of a new size reset the crop, which started another load
        if not is_complete:
            self._start_load(requested_options)
            return
        self.dataset = result.dataset
        if self._is_accept_pending:
            self.accept()

    def _show_images(self, dataset: ImageDataset) -> None:
        images = dataset.images
        labels = dataset.labels
        self.error_banner.show_message("")
        self.form.show_default_size(get_image_size(images))
        self.tile_grid.show_tiles(
            len(images),
            images.shape[1:],
            lambda index: create_intensity_image(images[index]),
            None if labels is None else lambda index: str(labels[index]),
        )

    def _show_summary(self, result: _LoadResult) -> None:
        warnings = [*result.dataset.skipped_files, *result.dataset.warnings]
        self.summary_label.setText(result.summary)
        self.warning_list.setPlainText("\n".join(warnings))
        self.warning_list.setVisible(bool(warnings))

    def _show_error(self, error: InputError) -> None:
        self._session.cancel_read()
        self.dataset = None
        self._is_accept_pending = False
        self.form.reveal_controls(str(error))
        self.error_banner.show_message(replace_flags_with_titles(str(error)))
        self.tile_grid.show_tiles(0, (1, 1), lambda _: QImage())
        self.summary_label.clear()
        self.accept_button.setEnabled(False)
        self.retry_button.setVisible(self._options is not None)


def _load_preview(
    loader: DatasetLoader, options: ReadOptions, progress: ProgressCallback
) -> _LoadResult | InputError:
    """Load on the reader thread. An InputError is returned, so that the dialog shows it and not the window."""
    try:
        dataset = loader.load(options, progress)
    except InputError as error:
        return error
    assert loader.first_image is not None
    return _LoadResult(
        dataset, resize_to_max_side(loader.first_image, _MAX_CROP_IMAGE_SIDE), _summarize_dataset(dataset)
    )


def _get_source_name(source: DatasetSource) -> str:
    if isinstance(source, RemoteDataset):
        return source.title
    return source.name if isinstance(source, Path) else "pictures"


def _summarize_dataset(dataset: ImageDataset) -> str:
    image_count, height, width = dataset.images.shape
    summary = f"{_format_count(image_count, 'picture')} of {width}×{height}"
    if dataset.labels is not None:
        summary += f", with {_summarize_labels(dataset.labels)}"
    elif image_count > 1:
        summary += ", without labels"
    if skipped_count := len(dataset.skipped_files):
        verb = "were" if skipped_count > 1 else "was"
        summary += f"\n{_format_count(skipped_count, 'file')} {verb} skipped:"
    return summary


def _summarize_labels(labels: NDArray[np.str_]) -> str:
    """List the first few distinct labels with their frequencies."""
    label_counts = list(Counter(labels.tolist()).items())
    items = [
        f"{label[:_MAX_LABEL_LENGTH]}\N{NO-BREAK SPACE}({count:,})"
        for label, count in label_counts[:_MAX_LISTED_LABELS]
    ]
    if len(label_counts) > _MAX_LISTED_LABELS:
        items.append("…")
    return f"{_format_count(len(label_counts), 'label')}: {', '.join(items)}"


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}s" if count > 1 else f"{count} {noun}"
