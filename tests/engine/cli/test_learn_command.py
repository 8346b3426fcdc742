"""The `learn` command."""


def test_learn_stops_where_window_would_pause(command):
    assert command("learn perceptron")["wrong_rows"] == 0
    assert command("learn too-fast")["diverged"]
    assert command("learn xor")["stopped_by"]


def test_learn_resumes_saved_playground(command):
    expected = command("learn circles --epochs 6")
    assert expected["epochs"] == 6
    command("learn circles --epochs 3 --out partial.spindream")
    assert command("learn partial.spindream --epochs 3") == expected
