import pytest
from pydantic import Field

from engine.core.errors import InputError
from engine.core.schema import StrictModel, validate_model


class RenamedModel(StrictModel):
    sweep_index: int = Field(alias="cooled")


def test_renamed_field_keeps_its_key_in_files():
    assert validate_model(RenamedModel, {"cooled": 3}) == RenamedModel(sweep_index=3)
    assert RenamedModel(sweep_index=3).model_dump() == {"cooled": 3}
    with pytest.raises(InputError, match="unknown key 'sweep_index'; the choices are cooled"):
        validate_model(RenamedModel, {"sweep_index": 3})
