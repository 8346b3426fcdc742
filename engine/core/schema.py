"""Validation of a file's tables against pydantic models, with errors that name the key and its accepted values."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from engine.core import limits
from engine.core.errors import InputError

FORMAT_VERSION = 1

BoundedFloat = Annotated[float, Field(ge=-limits.MAX_MAGNITUDE, le=limits.MAX_MAGNITUDE)]
Temperature = Annotated[float, Field(ge=0, le=limits.MAX_MAGNITUDE)]
Seed = Annotated[int, Field(ge=0, le=limits.MAX_SEED)]
Count = Annotated[int, Field(ge=0, lt=2**60)]

_FILE_CONTEXT = "file"
_UNION_TAGS = ("float", "int", "str", "bool")  # pydantic puts these in an error's location, among the keys
_TOML_WORDING = {
    "Value error, ": "",
    "Field required": "is missing",
    "Input should": "should",
    "a valid tuple": "a list in [square brackets]",
    "a valid dictionary": "a table",
}


class StrictModel(BaseModel):
    """A table that rejects unknown keys. A field's key is its `alias` if it has one, and otherwise its name."""

    # Validators are built on first use, to shorten start-up.
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, defer_build=True, validate_by_name=True, serialize_by_alias=True
    )

    @classmethod
    def get_keys(cls) -> dict[str, str]:
        """Map each key, as files and flags spell it, to its field's name."""
        return {field.alias or name: name for name, field in cls.model_fields.items()}

    def with_values(self, values_by_key: Mapping[str, object]) -> Self:
        """Return a validated copy in which the keys of `values_by_key`, as files spell them, have new values."""
        return validate_model(type(self), {**self.model_dump(), **values_by_key})

    def with_overrides(self, overrides: Self) -> Self:
        """Return a copy with each field replaced by that of `overrides`, unless it is None there."""
        return self.model_copy(update={name: value for name, value in overrides if value is not None})

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, raw_data: Any, info: ValidationInfo) -> Any:
        if isinstance(raw_data, cls):
            return raw_data
        keys = cls.get_keys()
        if not isinstance(raw_data, dict):
            raise ValueError(f"should be a table (its keys are {', '.join(keys)})")
        for key in raw_data:
            # Code constructs a model by its fields' names, which a file must not use.
            if key not in keys and (info.context == _FILE_CONTEXT or key not in cls.model_fields):
                raise ValueError(f"unknown key {key!r}; {suggest_choice(key, keys)}")
        return raw_data


def suggest_choice(text: str, choices: Iterable[str]) -> str:
    """Return the end of an error message: the choice that is closest to `text`, or else all the choices."""
    choices = list(choices)
    matches = difflib.get_close_matches(text, choices, 1)
    return f"did you mean {matches[0]!r}?" if matches else f"the choices are {', '.join(choices)}"


def validate_model[Model: BaseModel](model_type: type[Model], raw_data: object, location: str = "") -> Model:
    """Parse `raw_data`, the table at the dotted key `location` of a file.

    Raises:
        InputError: With the full key of one invalid value, and the cause.
    """
    try:
        return model_type.model_validate(raw_data, context=_FILE_CONTEXT)
    except ValidationError as error:
        raise InputError(_format_validation_error(error, location)) from None


def check_format_version(version: object) -> None:
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"format {version} is newer than this Spindream reads ({FORMAT_VERSION}); upgrade Spindream"
        )
    if version != FORMAT_VERSION:
        raise InputError(f"format: should be {FORMAT_VERSION}, not {version!r:.40}")


def validate_number(value: float, name: str, minimum: float = -limits.MAX_MAGNITUDE) -> float:
    """Return `value` as a float, or raise an InputError that starts with `name` if it is out of range or NaN."""
    if not minimum <= value <= limits.MAX_MAGNITUDE:
        raise InputError(
            f"{name} must be a number from {minimum:g} to {limits.MAX_MAGNITUDE:g}, not {value:g}."
        )
    return float(value)


def _format_validation_error(error: ValidationError, location: str) -> str:
    # A union reports one error for each member. The deepest is about the member that the author intended.
    details = max(error.errors(), key=lambda details: len(details["loc"]))
    for component in details["loc"]:
        if isinstance(component, int):
            location += f"[{component}]"
        elif component.isidentifier() and component not in _UNION_TAGS:
            location += f".{component}"
    cause = details["msg"]
    for pydantic_text, toml_text in _TOML_WORDING.items():
        cause = cause.replace(pydantic_text, toml_text)
    if isinstance(details["input"], str | int | float):
        cause += f", not {details['input']!r:.40}"
    return f"{location.lstrip('.')}: {cause}" if location else cause
