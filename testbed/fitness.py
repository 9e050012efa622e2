"""Whether a backend can carry a profile."""

from callbench.core.errors import InputError
from callbench.impairments.bands import call_rate
from callbench.impairments.forecast import check_for_calls
from callbench.profiles.schema import DIRECTIONS, Profile
from callbench.testbed.stack.codecs import wire_format


def check_carried(profile: Profile, backend: str, duration_s: float) -> None:
    """Refuse, before any call is placed, what would fail in each."""
    try:
        for connection in map(profile.direction, DIRECTIONS):
            check_for_calls(connection, duration_s)
            if connection.network.sip and backend == "sim":
                raise InputError(
                    "the sim backend has no SIP to impair; "
                    "remove network.sip, or use the docker backend."
                )
        if backend == "docker":
            phone = profile.phone
            wire_format(profile.codec, call_rate(profile), phone.packet_ms, phone.jitter_buffer_ms)
    except InputError as error:
        raise InputError(f"profile {profile.name}: {error}") from None
