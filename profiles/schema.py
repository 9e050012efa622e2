"""The impairment profile. The link, the channel and the E-model all read this one object."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from callbench.core.documents import Section, merged
from callbench.profiles.channel import ROOM_NOISES, Channel
from callbench.profiles.codec_names import CodecName
from callbench.profiles.expectations import Limits
from callbench.profiles.network import Network

DirectionName = Literal["a_to_b", "b_to_a"]
DIRECTIONS: tuple[DirectionName, ...] = get_args(DirectionName)

Name = Annotated[str, Field(min_length=1, max_length=100, coerce_numbers_to_str=True)]


class Phone(Section):
    packet_ms: int = Field(20, ge=10, le=120, description="Speech in each packet")
    jitter_buffer_ms: int = Field(60, ge=20, le=500, description="The buffer's nominal size")


class Impairments(Section):
    network: Network = Network()
    channel: Channel = Channel()


class Connection(Impairments):
    """One direction of a profile, with nothing left to inherit."""

    codec: CodecName = Field("pcma", description="The codec on the wire; `none` for linear")
    phone: Phone = Phone()

    @property
    def files(self) -> list[str]:
        """The recording of room noise and the trace that it names, if any."""
        return sorted({self.channel.room_noise, self.network.trace or "hoth"} - set(ROOM_NOISES))


class Profile(Connection):
    """Both directions. `a_to_b` and `b_to_a` change single values for one of them."""

    name: Name = "default"
    description: str = ""
    expect: Limits = Field({}, description="Limits that its calls must meet, such as mos_min")
    a_to_b: Impairments = Impairments()
    b_to_a: Impairments = Impairments()

    def direction(self, name: DirectionName) -> Connection:
        if not getattr(self, name).model_fields_set:
            own = {key: getattr(self, key) for key in Connection.model_fields}
            return Connection.model_construct(**own)
        shared = self.model_dump(include=set(Connection.model_fields))
        return Connection.model_validate(
            merged(shared, getattr(self, name).model_dump(exclude_unset=True))
        )

    @property
    def files(self) -> list[str]:
        return [file for name in DIRECTIONS for file in self.direction(name).files]

    def document(self) -> dict[str, Any]:
        """Every value as plain data, which loads back as the same profile."""
        own = self.model_dump(mode="json", include=set[str](DIRECTIONS), exclude_unset=True)
        shared = self.model_dump(mode="json", exclude=set[str](DIRECTIONS))
        return {"name": self.name, "description": self.description} | shared | own

    @model_validator(mode="after")
    def _directions_resolve(self) -> Self:
        for name in DIRECTIONS:
            own = getattr(self, name).channel.model_dump(include={"q", "qdu"}, exclude_unset=True)
            both = {"q": self.channel.q, "qdu": self.channel.qdu} | own
            if None not in both.values():
                raise ValueError(f"{name} ends up with both q and qdu; use one of them throughout")
        return self
