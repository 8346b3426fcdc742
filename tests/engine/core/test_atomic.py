import pytest

from engine.core.atomic import open_atomic
from engine.core.errors import InputError


@pytest.mark.parametrize(
    ("failure", "expected_type"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left on device"), InputError)],
)
def test_failed_write_leaves_only_old_file(failure, expected_type, tmp_path):
    path = tmp_path / "scene.spindream"
    path.write_bytes(b"old")
    with pytest.raises(expected_type), open_atomic(path) as stream:
        stream.write(b"partial")
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"
