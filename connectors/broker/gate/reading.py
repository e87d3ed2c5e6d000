"""What a conversation has read. Plain values, like the gate's other facts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from connectors.toolsets.rules import CLEARANCE_NEEDED, Label
from people.levels import CLEARANCE_RANK


class Provenance(NamedTuple):
    """Where something that a conversation holds came from. Its names are those of the time of reading."""

    connector_id: str
    """Empty for a webhook's payload, and for what is unknown."""
    slug: str
    name: str
    label: str
    outside_tool: str = ""
    """The name of the tool that gave it, if that one is marked Reaches outside."""
    sensitive: bool = False

    @property
    def is_private(self) -> bool:
        return self.sensitive or self.label != Label.INTERNAL

    def __str__(self) -> str:
        if not self.connector_id:
            return self.name
        return f"{self.name} ({'Sensitive' if self.sensitive else Label(self.label).label})"


WEBHOOK = Provenance("", "(webhook)", "a webhook's payload", Label.INTERNAL.value)
UNKNOWN = Provenance("", "(unknown)", "something that Patchbay has no record of", Label.PERSONAL.value)


def strictest(labels: Iterable[str]) -> str:
    return max(labels, key=lambda label: CLEARANCE_RANK[CLEARANCE_NEEDED[label]], default="")


@dataclass(frozen=True)
class Reading:
    """True once it holds anything: that is review mode."""

    sources: frozenset[Provenance] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.sources)

    def plus(self, source: Provenance) -> "Reading":
        return self if source in self.sources else Reading(self.sources | {source})

    @property
    def connector_ids(self) -> frozenset[str]:
        return frozenset(source.connector_id for source in self.sources if source.connector_id)

    @property
    def webhook(self) -> bool:
        return WEBHOOK in self.sources

    @property
    def unknown(self) -> bool:
        return any(source.slug == UNKNOWN.slug for source in self.sources)

    @property
    def sensitive(self) -> bool:
        return any(source.sensitive for source in self.sources)

    @cached_property
    def _slugs(self) -> list[str]:
        return sorted({source.slug for source in self.sources})

    @property
    def slugs(self) -> list[str]:
        return self._slugs.copy()

    @cached_property
    def label(self) -> str:
        return strictest(source.label for source in self.sources)

    def __str__(self) -> str:
        *others, last = sorted({str(source) for source in self.sources}) or ["nothing"]
        return f"{', '.join(others)} and {last}" if others else last

    def summary(self) -> dict[str, Any]:
        """As replies give it."""
        return {"read": self.slugs, "label": self.label or None}

    def to_json(self) -> list[dict[str, Any]]:
        return [source._asdict() for source in sorted(self.sources)]

    @classmethod
    def from_json(cls, stored: list[dict[str, Any]]) -> "Reading":
        return cls(frozenset(Provenance(**source) for source in stored))


NOTHING = Reading()
