"""Counts that can be added together, times included."""

import math
from collections import Counter
from dataclasses import dataclass, field

Stored = dict[str, dict[str, int]]

# Each band of times is this much wider than the last, so its middle is within 12% of any time in it.
_GROWTH = 1.25


@dataclass(slots=True)
class UsageCounts:
    outcomes: Counter[str] = field(default_factory=Counter)
    """Of the calls that were sent."""
    refusals: Counter[str] = field(default_factory=Counter)
    bands: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    """Of models: `input`, `output`, and how many of those were `estimated`."""

    def note_tokens(self, read: int, written: int, *, estimated: bool) -> None:
        self.tokens.update(input=read, output=written, estimated=read + written if estimated else 0)

    def note_sent(self, outcome: str, milliseconds: float | None) -> None:
        self.outcomes[outcome] += 1
        if milliseconds is not None:
            self.bands[str(math.floor(math.log(max(milliseconds, 0.1), _GROWTH)))] += 1

    def add(self, other: Stored) -> None:
        self.outcomes.update(other["outcomes"])
        self.refusals.update(other["refusals"])
        self.bands.update(other["bands"])
        self.tokens.update(other.get("tokens", {}))

    def stored(self) -> Stored:
        return {"outcomes": self.outcomes, "refusals": self.refusals, "bands": self.bands, "tokens": self.tokens}

    @property
    def sent(self) -> int:
        return self.outcomes.total()

    @property
    def all_tokens(self) -> int:
        return self.tokens["input"] + self.tokens["output"]

    @property
    def ok(self) -> int:
        return self.outcomes["ok"]

    @property
    def failed(self) -> int:
        return self.sent - self.ok

    @property
    def refused(self) -> int:
        return self.refusals.total()

    @property
    def median(self) -> float | None:
        return self._percentile(50)

    @property
    def p95(self) -> float | None:
        return self._percentile(95)

    def _percentile(self, percent: int) -> float | None:
        rank = math.ceil(self.bands.total() * percent / 100)
        for band in sorted(self.bands, key=int):
            rank -= self.bands[band]
            if rank <= 0:
                return math.pow(_GROWTH, int(band) + 0.5)
        return None
