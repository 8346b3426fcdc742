import pytest

from gui import system_libraries


@pytest.mark.parametrize(
    ("package_manager", "expected_package"),
    [("apt-get", "libxcb-cursor0"), ("dnf", "'libxcb-cursor.so.0()(64bit)'")],
)
def test_missing_library_message_contains_install_command(monkeypatch, package_manager, expected_package):
    monkeypatch.setattr(system_libraries.sys, "platform", "linux")
    monkeypatch.setattr(system_libraries, "_can_load_library", lambda name: name != "libxcb-cursor.so.0")
    monkeypatch.setattr(system_libraries.shutil, "which", lambda program: program == package_manager)
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    assert f"sudo {package_manager} install -y {expected_package}\n" in system_libraries.check_display()
