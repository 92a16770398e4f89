"""How memories and lessons fade. Pure: the days are passed in."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

HALF_LIFE_DAYS = 7.0
DECISION_HALF_LIFE_DAYS = 90.0
RETRIEVAL_BONUS_DAYS = 2.0
LASTING_TAGS = frozenset({"error", "critical", "surprise"})
FADED = 0.05
STALE_DAYS = 30


def first_half_life(tags: Iterable[str]) -> float:
    return HALF_LIFE_DAYS * (2 if any(tag.lower() in LASTING_TAGS for tag in tags) else 1)


def reward(good: int, bad: int) -> float:
    """Return how much outcomes stretch a half-life, between 0.5 and 1.5."""
    return 1 + 0.5 * (good - bad) / (good + bad + 1)


def strength(idle_days: float, half_life_days: float) -> float:
    return math.pow(0.5, idle_days / half_life_days)


def days_to_reach(level: float, half_life_days: float) -> float:
    return -math.log2(level) * half_life_days


@dataclass(frozen=True)
class Calendar:
    """Counts the days that pass for a memory: those in `used` (sorted), or with None, all of them."""

    now: datetime
    used: Sequence[date] | None

    def days_since(self, moment: datetime) -> float:
        if self.used is None:
            return max(0.0, (self.now - moment) / timedelta(days=1))
        return float(max(0, bisect_right(self.used, self.now.date()) - bisect_right(self.used, moment.date())))
