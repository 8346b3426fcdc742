import pytest


@pytest.fixture
def write_lesson(tmp_path):
    """A function that writes TOML text to `lesson.toml`, and returns the file's path."""

    def write(text):
        path = tmp_path / "lesson.toml"
        path.write_text(text, "utf-8")
        return path

    return write
