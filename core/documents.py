"""What people write, checked against a schema, with messages that say what to change."""

import difflib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from callbench.core.errors import InputError
from callbench.core.yaml_text import parse_yaml

Model = TypeVar("Model", bound=BaseModel)


Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Section(BaseModel):
    """A mapping whose keys may come in any letter case, and in which no key is unknown."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if data is None:
            return {}
        if not isinstance(data, dict):
            return data
        data = plain_keys(data)
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {suggestion(key, cls._keys())}")
        return data

    @field_validator("*", mode="before")
    @classmethod
    def _plain_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        if cls.model_fields[info.field_name or ""].annotation not in (int, float, float | None):
            return value
        # As text, `yes` is refused instead of being read as 1.
        return str(value).lower() if isinstance(value, bool) else decimal_point(value)

    @classmethod
    def _keys(cls) -> list[str]:
        """This section's keys, then those of its subsections as dotted paths."""
        keys = list(cls.model_fields)
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Section):
                keys += [f"{name}.{key}" for key in type(field.default).model_fields]
        return keys


def plain_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower(): value for key, value in mapping.items()}


def decimal_point(value: Any) -> Any:
    """`2,5` as `2.5`. `1,500` could be either of two numbers, so it stays and is refused."""
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))\s*", value):
        return value.replace(",", ".")
    return value


def suggestion(word: str, choices: Sequence[str]) -> str:
    """The nearest choice, matching dotted ones by their last part, or else the whole list."""
    by_leaf = {choice.rpartition(".")[2]: choice for choice in reversed(choices)}
    if nearest := difflib.get_close_matches(word, by_leaf, n=1):
        return f"did you mean '{by_leaf[nearest[0]]}'?"
    return f"choose from {', '.join(choice for choice in choices if '.' not in choice)}."


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, mapping by mapping."""
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result


def parse_settings(settings: Sequence[str]) -> dict[str, Any]:
    """`--set` options, such as `network.loss_pct=2`, as one nested mapping."""
    values = {}
    for setting in settings:
        dotted, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: write KEY=VALUE, as in network.loss_pct=2.")
        values[dotted] = parse_yaml(text, f"--set {setting}")
    return nested(values)


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by dotted key as one nested mapping."""
    result: dict[str, Any] = {}
    for dotted, value in values.items():
        for key in reversed(dotted.split(".")):
            value = {key.strip().lower(): value}
        result = merged(result, value)
    return result


def located(name: str, info: ValidationInfo) -> str:
    """A file that a document names, as an absolute path. Stored records are taken as they are."""
    if not info.context:
        return name
    path: Path = (info.context["folder"] / Path(name).expanduser()).absolute()
    if not path.is_file():
        raise ValueError(f"{path}: no such file; check the path")
    return str(path)


def validated(model: type[Model], data: object, origin: str, folder: Path = Path()) -> Model:
    """`data` as a `model`, or one message about its first fault. Its paths start from `folder`."""
    try:
        return model.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        raise InputError(f"{origin}: {_describe(error.errors()[0])}") from None


_REMEDIES = {
    "greater_than": "it must be above {gt:g}",
    "greater_than_equal": "it must be at least {ge:g}",
    "less_than_equal": "it must be at most {le:g}",
    "float_parsing": "it must be a plain number such as 2.5, without a unit",
    "float_type": "it must be a number",
    "finite_number": "it must be a finite number",
    "int_parsing": "it must be a whole number, without a unit",
    "literal_error": "it must be {expected}",
    "model_type": "it must be a mapping of keys to values",
    "tuple_type": "it must be a list, as in [first, second]",
    "too_long": "it may have at most {max_length} entries",
    "too_short": "it needs at least {min_length} entry",
}


def _describe(fault: ErrorDetails) -> str:
    field = ".".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
    context = fault.get("ctx", {})
    if fault["type"] == "missing":
        return f"{field} is missing; add it."
    if fault["type"] == "value_error":
        text = str(context["error"])
        return f"{field}{': ' if field else ''}{text}{'' if text[-1] in '.?' else '.'}"
    template = _REMEDIES.get(fault["type"])
    remedy = template.format(**context) if template else fault["msg"].lower()
    value = "empty" if fault["input"] is None else f"{fault['input']!s:.60}"
    return f"{field or 'the value'} is {value}; {remedy}."
