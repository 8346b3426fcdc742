from pathlib import Path

from tests.golden.external_names import list_names


def test_external_names_match_golden_list(tmp_path):
    expected = set(Path(__file__).with_name("names.txt").read_text("utf-8").splitlines())
    actual = set(list_names(tmp_path))
    assert sorted(expected - actual) == [], "these names no longer exist"
    assert sorted(actual - expected) == [], "add these new names to names.txt"
