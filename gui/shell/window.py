"""The main window: menus, the transport bar, the gallery, and the open scene's workspace."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple, override

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox, QWidget

from engine import VERSION
from engine.io.graphs.formats import FORMATS
from engine.runtime.scene import PresentationSettings
from engine.runtime.simulation import SetSeed
from engine.runtime.worker import Frame
from engine.scenes import presets
from gui import settings, theme
from gui.lessons.controller import LessonController
from gui.lessons.controls import assign_control_ids
from gui.memory import destroy_widget
from gui.session import Session
from gui.shell.documents import DocumentController
from gui.shell.drop_handler import is_supported_mime_data
from gui.shell.file_menu import FileMenu
from gui.widgets.banner import Banner, NoticeArea
from gui.widgets.gallery import PresetGallery
from gui.widgets.keyboard import KeyboardNavigator
from gui.widgets.layout import add_menu_action, create_button, create_column, create_row
from gui.widgets.shortcuts_dialog import ShortcutsDialog
from gui.widgets.status import StatusBar
from gui.widgets.transport import TransportBar
from gui.workspaces import get_workspace_class
from gui.workspaces.base import Workspace

_MAX_DEFAULT_SIZE = QSize(1400, 900)
_TITLE_BAR_HEIGHT = 32
_WORKSPACE_DESTRUCTION_DELAY_MS = 300
_WORKER_SHUTDOWN_TIMEOUT_SECONDS = 0.5

# By the value of `use_dark_mode`, which is None to follow the system's color scheme.
_THEME_MENU_TITLES = {None: "Follow the &system", False: "&Light", True: "&Dark"}
_THEME_SETTING_VALUES = {None: "system", False: "light", True: "dark"}

_ABOUT_HTML = (
    f"<h3>Spindream {VERSION}</h3><p>How magnets become minds.</p>"
    "<p>The trained digits come from MNIST (Y. LeCun, C. Cortes and C. Burges), and the trained portraits "
    "from the ORL faces (F. Samaria and A. Harter, AT&amp;T Laboratories Cambridge).</p>"
)


class _SceneInfo(NamedTuple):
    """What the window needs to create a workspace for the open scene."""

    presentation: PresentationSettings
    kind: str


class MainWindow(QMainWindow):
    """Creates the session, the controllers and the permanent widgets, and connects them.

    Args:
        thread_count: The number of kernel threads, or None for each scene's default.

    Attributes:
        workspace: The visible workspace, which during a lesson is that of the current step.
    """

    def __init__(self, thread_count: int | None) -> None:
        super().__init__()
        self.session = Session(thread_count)
        self.documents = DocumentController(self, self.session)
        self.workspace: Workspace | None = None
        self._scene_info: _SceneInfo | None = None
        self._is_close_confirmed = False
        self._use_dark_mode = _load_dark_mode_setting()
        self._apply_theme()  # first, because widgets read the theme's colors when they are created

        self.transport = TransportBar(self.session)
        self.gallery = PresetGallery(presets.LESSONS, presets.list_presets())
        self.hint_banner = Banner("hint")
        self.error_banner = Banner("warning", closable=True)
        self.notices = NoticeArea()
        self.status_bar = StatusBar()
        self.file_menu = FileMenu(self, self.session, self.documents, self.notices)
        self.lesson_controller = LessonController(self)
        self._central_widget = QWidget()
        self._scene_layout = create_column(self.hint_banner, self.error_banner, self.notices, spacing=6)

        self._build_layout()
        self._configure_window()
        self._build_menus()
        self.keyboard_navigator = KeyboardNavigator(self)
        self._connect_signals()

    def set_dark_mode(self, use_dark_mode: bool | None) -> None:
        """Select and store the theme. None follows the system's color scheme."""
        self._use_dark_mode = use_dark_mode
        settings.set_value(settings.THEME_KEY, _THEME_SETTING_VALUES[use_dark_mode])
        self._on_theme_changed()

    def create_workspace(self, presentation: PresentationSettings, kind: str) -> Workspace:
        """Return a hidden workspace for the session's current scene."""
        with self.session.block_worker():
            workspace_class = get_workspace_class(kind)
            workspace = workspace_class(
                self._central_widget, self.session.create_scene_session(), presentation
            )
        workspace.hide()
        assign_control_ids(workspace)
        self._scene_layout.insertWidget(self._scene_layout.indexOf(self.notices) + 1, workspace, stretch=1)
        workspace.panel_created.connect(assign_control_ids)
        workspace.scene_created.connect(self.documents.open_derived_scene)
        workspace.hover_text_changed.connect(self.status_bar.show_hover_text)
        workspace.hint_changed.connect(self._show_hint)
        return workspace

    def show_workspace(self, workspace: Workspace, hidden_actions: Collection[QAction] = ()) -> None:
        """Show `workspace`, with `hidden_actions` omitted from the transport bar, and hide the previous one."""
        if self.workspace:
            self.workspace.hide()
            for action in self.workspace.view_actions:
                self._view_menu.removeAction(action)
        self.workspace = workspace
        self.file_menu.set_workspace(workspace)
        self._view_menu.addActions(workspace.view_actions)
        self.transport.set_workspace(
            workspace.step_name, workspace.max_speed, workspace.tools, hidden_actions
        )
        self._show_hint("")
        self.error_banner.show_message("")
        workspace.show()
        workspace.viewport.setFocus()
        self.status_bar.show_hover_text("")
        self._update_title_and_gallery()

    def destroy_workspace(self, workspace: Workspace) -> None:
        """Destroy `workspace` once it has been replaced. The delay lets its replacement appear first."""

        def destroy_if_replaced() -> None:
            if workspace is self.workspace:
                self.destroy_workspace(workspace)
            else:
                destroy_widget(workspace)

        QTimer.singleShot(_WORKSPACE_DESTRUCTION_DELAY_MS, workspace, destroy_if_replaced)

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        # The confirmation can be asynchronous, in which case `_shutdown` closes the window again.
        if not self._is_close_confirmed:
            self.lesson_controller.save_before_closing(lambda: self.documents.confirm_close(self._shutdown))
        event.setAccepted(self._is_close_confirmed)

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(is_supported_mime_data(event.mimeData()))

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        self.file_menu.drop_handler.handle_mime_data(event.mimeData())

    # Construction

    def _build_layout(self) -> None:
        lessons = self.lesson_controller
        navigation_column = create_column(lessons.resume_button, self.gallery, lessons.page_container)
        self._scene_layout.addStretch(0)
        self._central_widget.setLayout(
            create_row(navigation_column, (self._scene_layout, 1), margins=(6, 0, 8, 0))
        )
        self.setCentralWidget(self._central_widget)
        self.addToolBar(self.transport)
        self.setStatusBar(self.status_bar)

    def _configure_window(self) -> None:
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAcceptDrops(True)
        self.setWindowTitle("Spindream[*]")
        self.setWindowIcon(QIcon(str(theme.ICON_DIRECTORY / "spindream.svg")))
        available_size = self.screen().availableSize() - QSize(0, _TITLE_BAR_HEIGHT)
        self.resize(available_size.boundedTo(_MAX_DEFAULT_SIZE))
        self.restoreGeometry(settings.get_value(settings.GEOMETRY_KEY, QByteArray()))
        self.gallery.setHidden(settings.get_value(settings.GALLERY_HIDDEN_KEY, False))

    def _build_menus(self) -> None:
        menu_bar = self.menuBar()
        menu_bar.addMenu(self.file_menu)
        self._populate_edit_menu(menu_bar.addMenu("&Edit"))
        transport = self.transport
        transport.add_history_actions(self.undo_action, self.redo_action)
        menu_bar.addMenu("&Run").addActions(
            [transport.play_action, transport.step_action, transport.reset_action]
        )
        self._view_menu = menu_bar.addMenu("&View")
        self._populate_view_menu(self._view_menu)
        menu_bar.addMenu(self.lesson_controller.menu)
        self._populate_help_menu(menu_bar.addMenu("&Help"))
        self.addActions(menu_bar.actions())  # so that the shortcuts work while the menu bar is hidden

    def _populate_edit_menu(self, menu: QMenu) -> None:
        self.undo_action = add_menu_action(menu, "&Undo", self._undo, QKeySequence.StandardKey.Undo)
        self.redo_action = add_menu_action(menu, "&Redo", self._redo, "Ctrl+Shift+Z", "Ctrl+Y")
        add_menu_action(menu, "&Paste a picture, table or scene", self._paste, QKeySequence.StandardKey.Paste)

    def _populate_view_menu(self, menu: QMenu) -> None:
        add_menu_action(menu, "&Gallery of scenes", self._toggle_gallery, "Ctrl+G")
        add_menu_action(menu, "Find a s&cene", self._search_gallery, "Ctrl+F")
        add_menu_action(menu, "&Full screen", self._toggle_full_screen, "F11")
        menu.addSeparator()
        theme_actions = QActionGroup(self)
        for use_dark_mode, title in _THEME_MENU_TITLES.items():
            action = add_menu_action(menu, title, partial(self.set_dark_mode, use_dark_mode))
            action.setCheckable(True)
            action.setChecked(use_dark_mode is self._use_dark_mode)
            theme_actions.addAction(action)
        menu.addSeparator()

    def _populate_help_menu(self, menu: QMenu) -> None:
        add_menu_action(
            menu, "&How to use this scene", self._show_help, QKeySequence.StandardKey.HelpContents
        )
        add_menu_action(menu, "&Keyboard shortcuts", lambda: ShortcutsDialog(self).open(), "Ctrl+/")
        add_menu_action(
            menu, "&About Spindream", lambda: QMessageBox.about(self, "About Spindream", _ABOUT_HTML)
        )

    def _connect_signals(self) -> None:
        self.session.frame_ready.connect(self._show_frame)
        self.session.error_occurred.connect(self._show_error)
        self.session.busy_changed.connect(self.status_bar.show_busy_message)
        self.documents.opened.connect(self._show_scene)
        self.documents.opened.connect(self._reset_file_notices)
        self.documents.graph_loaded.connect(self._show_graph_summary)
        self.documents.saved.connect(self._update_title_and_gallery)
        self.documents.close_cancelled.connect(self._update_title_and_gallery)
        self.gallery.preset_selected.connect(self._open_preset)
        self.status_bar.status_tip_received.connect(self.error_banner.show_message)
        self.status_bar.cancel_requested.connect(self.session.cancel_read)
        self.status_bar.seed_edit.changed.connect(self._change_seed)
        QApplication.styleHints().colorSchemeChanged.connect(self._on_theme_changed)

    # User commands

    def _undo(self) -> None:
        self.session.post(lambda runner: runner.history.undo())

    def _redo(self) -> None:
        self.session.post(lambda runner: runner.history.redo())

    def _paste(self) -> None:
        self.file_menu.drop_handler.handle_mime_data(QApplication.clipboard().mimeData())

    def _open_preset(self, name: str) -> None:
        self.documents.open(presets.find_scene(name))

    def _change_seed(self, seed: int) -> None:
        self.session.apply_edit(SetSeed(seed), "Change seed")

    def _toggle_gallery(self) -> None:
        if self.lesson_controller.is_active:
            self.lesson_controller.leave_lesson()
            self.gallery.show()
        else:
            self.gallery.setVisible(self.gallery.isHidden())

    def _search_gallery(self) -> None:
        self.lesson_controller.leave_lesson()
        self.gallery.begin_search()

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _show_help(self) -> None:
        if self.workspace:
            QMessageBox.information(self, "How to use this scene", self.workspace.help_text)

    def _shutdown(self) -> None:
        self._is_close_confirmed = True
        settings.set_value(settings.GEOMETRY_KEY, self.saveGeometry())
        settings.set_value(settings.GALLERY_HIDDEN_KEY, self.gallery.isHidden())
        self.file_menu.shutdown()
        self.session.close(timeout=_WORKER_SHUTDOWN_TIMEOUT_SECONDS)
        self.close()

    # Display updates

    def _apply_theme(self) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        is_dark = self._use_dark_mode
        if is_dark is None:
            is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme.apply_theme(application, theme.DARK if is_dark else theme.LIGHT)

    def _on_theme_changed(self) -> None:
        """Recreate the workspaces in the new colors, which is safe because they hold no model state."""
        self._apply_theme()
        self.transport.update_icons()
        self.session.cancel_read()  # its result would go to the previous workspace
        self.lesson_controller.rebuild_workspaces()
        if self._scene_info and not self.lesson_controller.is_active:
            self._show_scene(*self._scene_info)

    def _show_scene(self, presentation: PresentationSettings, kind: str) -> None:
        previous_workspace = self.workspace
        self._scene_info = _SceneInfo(presentation, kind)
        self.show_workspace(self.create_workspace(presentation, kind))
        if previous_workspace:
            self.destroy_workspace(previous_workspace)

    def _show_frame(self, frame: Frame) -> None:
        assert self.workspace
        self.workspace.show_frame(frame)
        self.transport.show_frame(frame, self.workspace.substep_name)
        self.status_bar.show_frame(frame, self.workspace.format_progress)
        self.lesson_controller.show_frame(frame)
        self._update_history_action(self.undo_action, "&Undo", frame.undo_label)
        self._update_history_action(self.redo_action, "&Redo", frame.redo_label)

        # `setWindowModified` writes to the window manager even if the value is unchanged.
        is_modified = frame.is_modified and not self.lesson_controller.is_active
        if is_modified != self.isWindowModified():
            self.setWindowModified(is_modified)

    def _update_history_action(self, action: QAction, verb: str, edit_label: str) -> None:
        action.setText(f"{verb} {edit_label[:1].lower()}{edit_label[1:]}")
        action.setEnabled(bool(edit_label) and action not in self.lesson_controller.locked_controls)

    def _update_title_and_gallery(self) -> None:
        """Show the open scene's name in the title bar, and highlight its preset in the gallery."""
        path = self.documents.source_path
        if path is None:
            self.gallery.set_current_preset("")
            return
        is_preset = path.parent == presets.PRESET_DIRECTORY
        self.gallery.set_current_preset(path.stem if is_preset else "")
        if self._scene_info:
            scene_name = self._scene_info.presentation.title if is_preset else path.name
            name = self.lesson_controller.title or scene_name
            escaped_name = name.replace("[*]", "[*][*]")  # "[*]" is Qt's placeholder for the modified marker
            self.setWindowTitle(f"{escaped_name}[*] – Spindream")

    def _show_hint(self, workspace_hint: str) -> None:
        """Show `workspace_hint`, or the scene's hint if that is empty. A lesson has hints of its own."""
        if self._scene_info and not self.lesson_controller.is_active:
            self.hint_banner.show_message(workspace_hint or self._scene_info.presentation.hint)
        else:
            self.hint_banner.show_message("")

    def _show_error(self, message: str) -> None:
        self.error_banner.show_message(message)
        self._update_title_and_gallery()  # a preset that failed to open must not stay highlighted

    def _reset_file_notices(self) -> None:
        """Dismiss the previous scene's notices, and list the files that the new scene refers to."""
        self.notices.dismiss_notice("export")
        self.notices.dismiss_notice("read")
        if file_names := self.documents.referenced_files:
            self.notices.show_notice(
                "read", f"This scene also read {', '.join(file_names)}, from its own folder."
            )

    def _show_graph_summary(self, summary: str, reopen_as: Callable[[str], None]) -> None:
        format_button = create_button("Read as…", "Open this file again, in another format", lambda: None)
        menu = QMenu(format_button)
        for name, graph_format in FORMATS.items():
            add_menu_action(menu, graph_format.title, partial(reopen_as, name))
        format_button.setMenu(menu)
        self.notices.show_notice("read", summary, format_button)


def _load_dark_mode_setting() -> bool | None:
    stored_value = settings.get_value(settings.THEME_KEY, "")
    for use_dark_mode, value in _THEME_SETTING_VALUES.items():
        if value == stored_value:
            return use_dark_mode
    return None
