"""A page is a title, some marks and a list of sections. It makes no network request."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from callbench.core.files import replacing
from callbench.core.wording import counted

T = TypeVar("T")


@dataclass(frozen=True)
class Section:
    name: str
    """Its anchor, and its template in `templates/sections/`."""
    title: str
    values: Mapping[str, object]
    marks: Sequence[str] = ()
    """What in it is simulated."""
    faults: Sequence[str] = ()
    """Files that it could not use."""


def write_page(out: Path, title: str, sections: Sequence[Section]) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=_number, counted=counted)
    page = templates.get_template("page.html").render(title=title, sections=sections)
    with replacing(out) as scratch:
        scratch.write_text(page, encoding="utf-8")


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def spread(items: Sequence[T], limit: int) -> list[T]:
    """At most `limit` items at even steps, from the first to the last."""
    count = min(limit, len(items))
    return [items[step * (len(items) - 1) // max(count - 1, 1)] for step in range(count)]


def _number(value: float | None, digits: int = 0) -> str:
    return "\N{EN DASH}" if value is None else f"{value:z,.{digits}f}"
