import json

import numpy as np

from main import main
from tests.support.reference_models import load_preset


def test_recall_reports_and_writes_the_recalled_memory(tmp_path, capsys):
    output_path = tmp_path / "face.npy"

    assert main(["recall", "hopfield-faces", "--out", str(output_path), "--json"]) == 0

    report = json.loads(capsys.readouterr().out)
    assert report["outcome"] == "recalled"
    assert report["memories"] == ["happy"]
    expected = load_preset("hopfield-faces").export_arrays()["patterns"][0] > 0
    np.testing.assert_array_equal(np.load(output_path)[0], expected)
