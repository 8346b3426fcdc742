import pytest

from engine.core.errors import InputError
from engine.scenes.boltzmann.spec import build_boltzmann


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"patterns": ["10", "101"]}, r"patterns\[1\]: must have 1×2 characters"),
        ({"patterns": [""]}, r"patterns\[0\]: is empty"),
        ({"patterns": ["1x"]}, "has 'x'"),
        ({"hidden": 128}, "up to 128 atoms"),
        ({"bonds": [[0, 5, 1]]}, "no atom 5"),
        ({"biases": [0]}, "1 entries for 3 atoms"),
        ({"goal": "encoder"}, "two equal halves"),
        ({"learning": {"rat": 1}}, "did you mean 'rate'"),
    ],
)
def test_invalid_table_is_rejected_with_its_cause(keys, message):
    with pytest.raises(InputError, match=message):
        build_boltzmann({"kind": "boltzmann", "patterns": ["101"]} | keys, 0, None)
