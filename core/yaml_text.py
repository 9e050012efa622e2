"""YAML within limits of size and nesting."""

from pathlib import Path
from typing import Any

import yaml

from callbench.core.errors import InputError

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 200_000
_CHARACTERS_A_VALUE = 50


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path.") from None
    except OSError as error:
        raise InputError(f"{path!s:.200}: {error.strerror}; check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES >> 20} MB; split it into several files.")
    document = parse_yaml(content, str(path))
    if not isinstance(document, dict):
        raise InputError(f"{path}: holds no settings; write lines such as `name: office`.")
    return document


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and leaves numbers as text: YAML 1.1 reads 010 as 8 and 1:30 as 90."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                raise yaml.MarkedYAMLError(None, None, f"'{name}' is set twice", key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse_yaml(content: str | bytes, origin: str) -> Any:
    try:
        _check_size(content)
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        remedy = "indent with spaces" if r"'\t'" in str(error.problem) else "correct the YAML there"
        raise InputError(f"{origin}: {line}{error.problem}; {remedy}.") from None
    except yaml.YAMLError:
        raise InputError(f"{origin}: not UTF-8 text; save it as UTF-8.") from None


def _check_size(content: str | bytes) -> None:
    """Measure the document as it would be with every alias written out, before it is built."""
    total = 0.0
    anchored: dict[str | None, tuple[float, int]] = {}
    opened: list[tuple[str | None, float]] = []
    deepest = [0]  # levels below each open collection
    for event in yaml.parse(content, _Loader):
        size, depth, problem = 1.0, 0, None
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            deepest.append(0)
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, start), depth = opened.pop(), deepest.pop() + 1
            anchored[anchor] = total - start, depth
        elif isinstance(event, yaml.AliasEvent):
            endless = any(anchor == event.anchor for anchor, _ in opened)
            size, depth = (MAX_VALUES, 0) if endless else anchored.get(event.anchor, (0, 0))
        elif isinstance(event, yaml.ScalarEvent):
            size += len(event.value) / _CHARACTERS_A_VALUE
            anchored[event.anchor] = size, 0
        total, deepest[-1] = total + size, max(deepest[-1], depth)
        if total > MAX_VALUES or len(opened) + depth > MAX_DEPTH:
            problem = f"more than {MAX_VALUES} values or {MAX_DEPTH} levels of nesting"
        if getattr(event, "tag", None):
            problem = "a tag, which starts with !, has no meaning here"
        if problem:
            raise yaml.MarkedYAMLError(None, None, problem, event.start_mark)  # type: ignore[arg-type]
