"""What the file of any experiment with people holds, be it of calls or of listening."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from callbench.core.documents import Section, merged, plain_keys, suggestion
from callbench.core.yaml_text import read_yaml
from callbench.profiles.schema import Name


def _as_typed(value: Any) -> Any:
    """YAML reads a bare yes or no as a truth value."""
    return ("Yes" if value else "No") if isinstance(value, bool) else value


Text = Annotated[
    str,
    Field(min_length=1, max_length=50_000, coerce_numbers_to_str=True),
    BeforeValidator(_as_typed),
]


class ConsentForm(Section):
    version: Name
    text: Text


class Breaks(Section):
    every_min: float = Field(30, gt=0, le=45, description="The longest stretch without a break")
    for_min: float = Field(5, gt=0, le=120)


class Experiment(Section):
    name: Name = "study"
    seed: int = 0
    breaks: Breaks = Breaks()
    consent: ConsentForm
    language: Annotated[Text, Field(max_length=35)] = "en"
    texts: dict[str, Text] = Field({})

    @field_validator("texts")
    @classmethod
    def _known_texts(cls, texts: dict[str, str]) -> dict[str, str]:
        texts = plain_keys(texts)
        for key in texts.keys() - english().keys():
            raise ValueError(f"unknown key '{key}'; {suggestion(key, list(english()))}")
        return texts


@cache
def english() -> dict[str, str]:
    return read_yaml(Path(__file__).with_name("texts.yaml"))


def read_document(path: Path, changes: Mapping[str, Any] | None) -> dict[str, Any]:
    return merged(plain_keys(read_yaml(path)), changes or {})
