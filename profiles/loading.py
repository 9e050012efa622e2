"""Profiles from presets, files and mappings. A document with a `profiles` list is a set of them."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from callbench.core.documents import merged, nested, plain_keys, suggestion, validated
from callbench.core.errors import InputError
from callbench.core.yaml_text import read_yaml
from callbench.profiles.schema import Profile

Source = str | Path | Mapping[str, Any] | Profile
"""A preset's name, a file, the contents of such a file, or a profile."""

MAX_LISTED = 100_000
_PRESETS = Path(__file__).parent / "presets"


def load_profiles(
    source: Source | None,
    changes: Mapping[str, Any] | None = None,
    *,
    folder: Path = Path(),
    origin: str = "profile",
) -> list[Profile]:
    """Every profile of a source, with `changes` applied. Relative paths start from `folder`."""
    match source:
        case None:
            found = [Profile()]
        case Profile():
            found = [source]
        case Mapping():
            found = _from_document(source, origin, folder)
        case _:
            found = _from_name(source, folder)
    return [changed(profile, changes) for profile in found] if changes else found


def load_profile(source: Source | None = None, changes: Mapping[str, Any] | None = None) -> Profile:
    """One profile from a preset's name, a file or a mapping, with `changes` by dotted key."""
    first, *others = load_profiles(source, changes)
    if others:
        raise InputError(
            f"{source!s:.100}: is a set of {len(others) + 1} profiles; give one, such as "
            f"{first.name}."
        )
    return first


def listed_profiles(
    entries: Any, where: str, unnamed: str, folder: Path, changes: Mapping[str, Any] | None = None
) -> list[Profile]:
    """Those of a campaign's or a study's list. A mapping with no name is `unnamed` and a number."""
    profiles: list[Profile] = []
    for number, entry in enumerate(entries if isinstance(entries, list | tuple) else [entries], 1):
        if len(profiles) > MAX_LISTED:
            raise InputError(f"{where} holds over {MAX_LISTED:,} profiles; split it.")
        origin = f"{where}.{number}"
        if isinstance(entry, Mapping):
            named = {"name": f"{unnamed}-{number}", **entry}
            profiles += load_profiles(named, changes, folder=folder, origin=origin)
            continue
        if not isinstance(entry, str | Path | Profile):
            raise InputError(f"{origin} must be a preset's name, a file or a mapping.")
        try:
            profiles += load_profiles(entry, changes, folder=folder)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
    return profiles


def all_profiles(
    sources: Source | Sequence[Source] | None, changes: Mapping[str, Any] | None = None
) -> list[Profile]:
    """Those of one source or of several."""
    several = isinstance(sources, Sequence) and not isinstance(sources, str)
    listed: Any = sources if several else [sources]
    return [profile for source in listed for profile in load_profiles(source, changes)]


def changed(profile: Profile, changes: Mapping[str, Any], origin: str = "--set") -> Profile:
    """A change to a shared value also replaces what either direction had set for it."""
    document, changes = profile.model_dump(exclude_unset=True), nested(changes)
    for direction in ("a_to_b", "b_to_a"):
        for section, own in document.get(direction, {}).items():
            if isinstance(changes.get(section), Mapping):
                document[direction][section] = {
                    key: value for key, value in own.items() if key not in changes[section]
                }
    return validated(Profile, merged(document, changes), origin)


def preset_names() -> list[str]:
    """Single presets and sets. A set's members can be asked for by their own names too."""
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def preset_description(name: str) -> str:
    return str(read_yaml(_PRESETS / f"{name}.yaml")["description"])


def _from_name(source: str | Path, folder: Path) -> list[Profile]:
    path, name = folder / Path(source).expanduser(), "-".join(str(source).lower().split())
    if isinstance(source, Path) or path.suffix in (".yaml", ".yml", ".json") or "/" in name:
        return _from_file(path)
    if name in preset_names():
        return list(_preset(name))
    members = {profile.name: profile for preset in preset_names() for profile in _preset(preset)}
    if name in members:
        return [members[name]]
    if os.path.isfile(path):  # noqa: PTH113 (a name that is too long is no file either)
        return _from_file(path)
    raise InputError(
        f"'{source}' is neither a preset nor a file; {suggestion(name, preset_names())}"
    )


@cache
def _preset(name: str) -> tuple[Profile, ...]:
    return tuple(_from_file(_PRESETS / f"{name}.yaml"))


def _from_file(path: Path) -> list[Profile]:
    return _from_document(read_yaml(path), str(path), path.parent, path.stem[:90])


def _from_document(
    document: Mapping[str, Any], origin: str, folder: Path, name: str = "custom"
) -> list[Profile]:
    """What a set says outside its list applies to each member."""
    shared = {"name": name} | plain_keys(document)
    if "profiles" not in shared:
        return [validated(Profile, shared, origin, folder)]
    members = shared.pop("profiles")
    if not members or not isinstance(members, list):
        raise InputError(f"{origin}: profiles must be a list with at least one profile.")
    base = validated(Profile, shared, origin, folder)
    profiles = []
    for number, member in enumerate(members, 1):
        where = f"{origin}: profile {number}"
        own = validated(Profile, member, where, folder).model_dump(exclude_unset=True)
        inherited = base.model_dump(exclude_unset=True, exclude={"description"})
        inherited["name"] = f"{base.name}-{number:02}"
        profiles.append(validated(Profile, merged(inherited, own), where))
    return profiles
