"""What all settings models share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, StringConstraints

from evsel.errors import Key

TAG = "<"
"""Starts the tag of each variant of a setting, to tell tags from keys in pydantic's error locations."""


class Model(BaseModel):
    """A block of settings. Unknown keys are refused."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=False,
        serialize_by_alias=True,
        ser_json_inf_nan="constants",
        defer_build=True,
    )


def setting(description: str, default: Any = ..., **constraints: Any) -> Any:
    """Declare a field with the description that the settings reference shows."""
    return Field(default, description=description, **constraints)


def variant(choose: Callable[[Any], str]) -> Discriminator:
    """Pick one variant of a setting by its look, so that errors speak of that variant alone."""
    return Discriminator(
        lambda value: TAG + choose(value.model_dump() if isinstance(value, Model) else value)
    )


def keyed(key: Key, texts: Iterable[str]) -> Iterator[tuple[str, Key]]:
    """Each item of a list in the settings, with its own key."""
    return ((text, (*key, index)) for index, text in enumerate(texts))


def first_keys(*mentions: Iterable[tuple[str, Key]]) -> dict[str, Key]:
    """Each expression once, with the first setting that mentions it, which its errors then name."""
    keys: dict[str, Key] = {}
    for text, key in chain(*mentions):
        keys.setdefault(text, key)
    return keys


def _spell_flag(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, but is {str(value).lower()}")
    return value


def _as_written(value: Any) -> Any:
    """A name such as 1.10 would come back from a float as 1.1."""
    if isinstance(value, bool | float):
        raise ValueError(f"should be text, but YAML reads it as {str(value).lower()}; put it in quotes")
    return value


_Stripped = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Text = Annotated[_Stripped, BeforeValidator(_as_written)]
Expression = Annotated[_Stripped, BeforeValidator(_spell_flag)]
_Numeric = BeforeValidator(_not_a_flag)
Number = Annotated[float, _Numeric]
Positive = Annotated[float, Field(gt=0), _Numeric]
NotNegative = Annotated[float, Field(ge=0), _Numeric]
Share = Annotated[float, Field(gt=0, le=1), _Numeric]
ShareOrZero = Annotated[float, Field(ge=0, le=1), _Numeric]
Whole = Annotated[int, _Numeric]
Count = Annotated[int, Field(ge=1, lt=2**31), _Numeric]
CountOrZero = Annotated[int, Field(ge=0, lt=2**31), _Numeric]
OneOrMore = BeforeValidator(_listed)
