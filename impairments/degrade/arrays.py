"""Degrade audio that is in memory."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from callbench.core.audio import Samples, check_rate, mono
from callbench.core.documents import validated
from callbench.core.seeds import derive_seed, generator
from callbench.impairments.channel.simulator import Channel, Tap
from callbench.impairments.degrade.recipe import Block, Recipe
from callbench.impairments.emodel.planning import stand_ins
from callbench.impairments.p56 import active_level_dbov, without_offset
from callbench.profiles.loading import Source, all_profiles, changed, load_profile
from callbench.profiles.schema import DirectionName
from callbench.profiles.variations import check_variation, parse_variation


class Degraded(NamedTuple):
    samples: Samples
    rate: int
    recipe: Recipe
    input_level_dbov: float | None
    """The active speech level, or None for silence."""
    overloaded: int
    """Samples that were too large for a codec, which clipped them."""
    stand_ins: list[str]
    """A sentence for each codec that has no encoder and was rendered as an MNRU."""


class Degrader:
    """Draws a connection for each signal from profiles and ranges, for training data.

    It holds no state: the draw depends only on the seed and the signal's `key`, so it can be
    pickled and shared between a data loader's workers.
    """

    def __init__(
        self,
        profiles: Source | Sequence[Source] | None = None,
        vary: Sequence[str] = (),
        *,
        seed: int = 0,
        tap: Tap = "ear",
        direction: DirectionName = "a_to_b",
        gain_db: float | None = None,
        out_rate: int | None = None,
    ) -> None:
        self.profiles = all_profiles(profiles) or all_profiles(None)
        self._variations = [
            parse_variation(text) for text in ([vary] if isinstance(vary, str) else vary)
        ]
        for variation in self._variations:
            check_variation(self.profiles[0], variation)
        options = {"tap": tap, "direction": direction, "gain_db": gain_db, "rate": out_rate}
        base = {"profile": self.profiles[0], "seed": seed, **options}
        self._base = validated(Recipe, base, "degrade")

    @property
    def draws(self) -> bool:
        """Whether signals get different connections, and not just different noise."""
        return len(self.profiles) > 1 or bool(self._variations)

    def recipe(self, key: object = None, choice: int | None = None) -> Recipe:
        """The draw for a key; without one, for the seed itself. `choice` fixes the profile."""
        seed = self._base.seed if key is None else derive_seed(self._base.seed, key)
        profile = self.profiles[choice or 0]
        if choice is None and len(self.profiles) > 1:
            profile = self.profiles[generator(seed, "profile").integers(len(self.profiles))]
        if self._variations:
            drawn = {v.key: v.draw(generator(seed, v.key)) for v in self._variations}
            profile = changed(profile, drawn, "--vary")
        return self._base.model_copy(update={"profile": profile, "seed": seed})

    def __call__(self, audio: ArrayLike, rate: int, key: object = None) -> Degraded:
        """Without a key, such as (epoch, index), the draw follows from the audio itself."""
        samples = mono(audio)
        key = zlib.crc32(samples[::61].tobytes()) if key is None else key
        return _apply(self.recipe(key), samples, rate)

    def stream(self, rate: int, key: object, *, live: bool = False) -> Channel:
        """The drawn channel, to feed in blocks. It cannot level, so it takes `gain_db` or none."""
        return self.recipe(key).channel(rate, None, live)


def degrade(audio: ArrayLike, rate: int, profile: Source | None = None, **options: Any) -> Degraded:
    """Level speech and put it through one profile's channel. The options are `Degrader`'s."""
    return _apply(Degrader(load_profile(profile), **options).recipe(), mono(audio), rate)


def _apply(recipe: Recipe, samples: Samples, rate: int) -> Degraded:
    level_dbov = active_level_dbov(without_offset(samples), check_rate(rate))
    channel = recipe.channel(rate, level_dbov)
    (out,) = recipe.render(channel, [Block(samples, True)])
    labels = stand_ins(channel.connection)
    return Degraded(
        out, recipe.rate or channel.rate, recipe, level_dbov, channel.overloaded, labels
    )
