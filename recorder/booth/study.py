"""The study file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from callbench.core.documents import Section, validated
from callbench.core.errors import InputError
from callbench.impairments.codecs.table import find_codec
from callbench.impairments.emodel.planning import packet_ms
from callbench.profiles.loading import listed_profiles
from callbench.profiles.schema import DIRECTIONS, Connection, Profile
from callbench.recorder.booth.forms import Experiment, Text, read_document
from callbench.recorder.campaign import BackendName
from callbench.testbed.fitness import check_carried

MAX_CALLS = 100_000


class Question(Section):
    name: str = Field(pattern=r"^[A-Za-z]\w{0,39}$")
    text: Text
    choices: tuple[Text, ...] = Field((), max_length=11, description="None for a typed answer")


class Study(Experiment):
    backend: BackendName = "docker"
    pairs: int = Field(ge=1, le=500, description="How many. Subjects get random pseudonyms")
    rounds: int = Field(1, ge=1, le=50, description="Sittings of each pair")
    calls_per_round: int | None = Field(None, ge=1, le=1000, description="Else each condition once")
    duration_s: float = Field(90, ge=2, le=1800, description="Length of each call")
    conditions: tuple[Profile, ...] = Field(min_length=1, max_length=1000)
    practice: tuple[Profile, ...] = Field((), max_length=20, description="Before the first round")
    questions: tuple[Question, ...] = Field((), max_length=20)

    @property
    def round_calls(self) -> int:
        return self.calls_per_round or len(self.conditions)

    @field_validator("pairs", mode="before")
    @classmethod
    def _no_names(cls, pairs: Any) -> Any:
        if isinstance(pairs, list | dict):
            raise ValueError("give only their number; callbench draws the subjects' pseudonyms")
        return pairs

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for key in ("conditions", "questions"):
            names = [entry.name for entry in getattr(self, key)]
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"{key} holds '{twice[0]}' twice; rename one")
        if (calls := self.pairs * self.rounds * self.round_calls) > MAX_CALLS:
            raise ValueError(f"asks for {calls} calls; split it into studies of {MAX_CALLS}")
        return self


def load_study(path: Path, changes: Mapping[str, Any] | None = None) -> Study:
    """Read a study with all its profiles. Its paths start from the file's folder."""
    document = read_document(path, changes)
    for key in ("conditions", "practice"):
        if entries := document.get(key):
            document[key] = listed_profiles(entries, f"{path}: {key}", key, path.parent)
    study = validated(Study, document, str(path))
    for profile in (*study.practice, *study.conditions):
        try:
            check_carried(profile, study.backend, study.duration_s)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        for connection in map(profile.direction, DIRECTIONS):
            if fault := _unfit(connection, study.backend):
                raise InputError(f"{path}: {profile.name} {fault}")
    return study


def _unfit(connection: Connection, backend: BackendName) -> str | None:
    """Why a connection cannot be spoken through as it is meant."""
    if connection.channel.codecs:
        return (
            "has channel.codecs, which would add 200 ms or more to a live call; "
            "use the wire's codec, or channel.qdu."
        )
    codec = find_codec(connection.codec)
    packet = codec.rate * packet_ms(connection) // 1000
    if backend == "sim" and codec.coder(packet).backlog:
        return f"has {codec.name}, whose encoder holds speech back too long; use another codec."
    return None
