"""The campaign file."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from callbench.core.documents import Section, Word, merged, plain_keys, validated
from callbench.core.errors import InputError
from callbench.core.yaml_text import read_yaml
from callbench.profiles.expectations import Limits
from callbench.profiles.loading import listed_profiles, load_profiles
from callbench.profiles.schema import Name, Profile

MAX_CALLS = 1_000_000
DEMO = Path(__file__).parent / "demo.yaml"

BackendName = Annotated[Literal["docker", "sim"], Word]


class Panel(Section):
    """Simulated talkers who react to each call and rate it."""

    reaction: float = Field(1, ge=0, le=3, description="How much the voice shows; 0 for nothing")


class PbxUnderTest(Section):
    """A team's own Asterisk in the place of the stack's."""

    image: str | None = Field(None, pattern=r"^\w[\w.:/@-]*$", description="An image on the engine")
    config: Path | None = Field(None, description="A folder to lay over /etc/asterisk")


def _switchable(value: Any) -> Any:
    return ({} if value else None) if isinstance(value, bool) else value


class Campaign(Section):
    name: Name = "campaign"
    backend: BackendName = "docker"
    seed: int = 0
    duration_s: float = Field(20, ge=2, le=3600, description="Length of each call")
    speech: Path | None = Field(None, description="A folder of audio; else the built-in speech")
    pairs: int | None = Field(None, ge=1, description="Pairs of talkers who share the calls")
    profiles: tuple[Profile, ...] = Field(min_length=1)
    repeats: int = Field(1, ge=1, le=MAX_CALLS, description="Calls for each profile")
    pbx: PbxUnderTest | None = None
    expect: Limits = Field({}, description="Limits that every call must meet, such as mos_min")
    panel: Annotated[Panel | None, BeforeValidator(_switchable)] = Panel()


def load_campaign(
    source: Path | str | Mapping[str, Any], changes: Mapping[str, Any] | None = None
) -> Campaign:
    """Read a campaign with all its profiles. Its paths start from the file's folder.

    `changes` may hold the campaign's own keys, and profile keys, which apply to every profile.
    """
    if isinstance(source, Mapping):
        document, origin, folder = source, "campaign", Path()
    else:
        path = Path(source)
        document, origin, folder = read_yaml(path), str(path), path.parent
    document = plain_keys(document)
    changes = changes or {}
    for_profiles = {
        key: value
        for key, value in changes.items()
        if key not in Campaign.model_fields
        and (key in Profile.model_fields or isinstance(value, Mapping))
    }
    load_profiles(None, for_profiles)  # a wrong --set is not the file's fault
    document = merged(document, {k: v for k, v in changes.items() if k not in for_profiles})
    if entries := document.get("profiles"):
        where = f"{origin}: profiles"
        document["profiles"] = listed_profiles(entries, where, "profile", folder, for_profiles)
    campaign = validated(Campaign, document, origin)
    _check(campaign, origin)
    # A path typed on the command line starts from where it was typed.
    if (pbx := campaign.pbx) and pbx.config:
        start = Path() if "config" in changes.get("pbx", ()) else folder
        pbx = pbx.model_copy(update={"config": start / pbx.config.expanduser()})
        campaign = campaign.model_copy(update={"pbx": pbx})
    if campaign.speech is None:
        return campaign
    start = Path() if "speech" in changes else folder
    return campaign.model_copy(update={"speech": (start / campaign.speech.expanduser()).absolute()})


def _check(campaign: Campaign, origin: str) -> None:
    ((name, times),) = Counter(profile.name for profile in campaign.profiles).most_common(1)
    if times > 1:
        raise InputError(
            f"{origin}: profiles holds '{name}' twice; rename one, or use repeats for more calls."
        )
    if campaign.pbx and not (campaign.pbx.image or campaign.pbx.config):
        raise InputError(f"{origin}: pbx is empty; give it an image, a config folder or both.")
    if campaign.pbx and campaign.backend != "docker":
        raise InputError(f"{origin}: the sim backend has no PBX to test; use docker, or drop pbx.")
    if (calls := len(campaign.profiles) * campaign.repeats) > MAX_CALLS:
        raise InputError(f"{origin}: asks for {calls} calls; split it into runs of {MAX_CALLS}.")
