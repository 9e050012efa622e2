"""Which column of a table of ratings is which."""

from collections.abc import Sequence
from dataclasses import dataclass

from callbench.core.listings import TALKER_COLUMNS

USUAL = {
    "mos": ("mos",),
    "ci": ("ci95", "ci"),
    "std": ("std", "mos_std", "sd", "stdev"),
    "votes": ("n_votes", "votes", "n"),
    "vote": ("vote", "rating"),
    "condition": ("condition",),
    "experiment": ("experiment", "database"),
    "talker": ("talker", *TALKER_COLUMNS),
    "listener": ("listener", "rater", "subject"),
}


@dataclass(frozen=True)
class Layout:
    """A column that is not named here is looked for under its usual names."""

    mos: str | None = None
    ci: str | None = None
    """Half the width of the MOS's 95% interval."""
    std: str | None = None
    votes: str | None = None
    """How many votes a MOS has."""
    vote: str | None = None
    """One listener's vote."""
    condition: str | None = None
    experiment: str | None = None
    """Each experiment gets its own mapping and verdict."""
    scales: Sequence[str] = ()
    """Values of the column `scale`, or else endings of columns such as `mos_sig`."""
    points: int | None = None
    """Of the listeners' scale, which is converted to five."""

    @property
    def headings(self) -> list[str]:
        named = (self.mos, self.ci, self.std, self.votes, self.vote, self.condition, *self.scales)
        return [*filter(None, named), *(names[0] for names in USUAL.values()), "rating"]
