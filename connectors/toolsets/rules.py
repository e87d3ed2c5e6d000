"""Whom a toolset admits, which models may read it, and how far a shared-key acknowledgement reaches."""

from dataclasses import dataclass
from typing import Any

from django.db import models

from people.levels import CLEARANCE_RANK, Clearance

EVERYBODY = "everybody"


class Label(models.TextChoices):
    PERSONAL = "personal"
    CONFIDENTIAL = "confidential"
    INTERNAL = "internal"


class Material(models.TextChoices):
    """What a server offers besides tools. Each is a switch on a toolset."""

    RESOURCES = "resources"
    PROMPTS = "prompts"


MATERIALS_NEED_OWN_KEY = True
"""Where both kinds of key serve: a resource could show what a tool that needs the person's own key guards."""

CLEARANCE_NEEDED: dict[str, Clearance] = {
    Label.PERSONAL: Clearance.RESTRICTED,
    Label.CONFIDENTIAL: Clearance.CONFIDENTIAL,
    Label.INTERNAL: Clearance.INTERNAL,
}


def is_cleared(clearance: str, label: str) -> bool:
    return CLEARANCE_RANK[clearance] >= CLEARANCE_RANK[CLEARANCE_NEEDED[label]]


@dataclass(frozen=True, slots=True)
class Limit:
    """Only these teams or roles. Roles are case-folded."""

    team_ids: frozenset[str]
    roles: frozenset[str]

    def admits(self, team_ids: frozenset[str], roles: frozenset[str]) -> bool:
        return bool(self.team_ids & team_ids or self.roles & roles)


@dataclass(frozen=True, slots=True)
class Exposure:
    """What one gift of a toolset shows of the company key's view, and to whom."""

    label: str
    tool_ids: frozenset[str]
    """A `Material` counts as a tool."""
    limit: Limit | None
    audience: frozenset[str]
    """EVERYBODY, or the ids of the teams and the non-admins that the agent acts for."""

    def covers(self, other: "Exposure") -> bool:
        within_limit = self.limit is None or (
            other.limit is not None
            and other.limit.team_ids <= self.limit.team_ids
            and other.limit.roles <= self.limit.roles
        )
        within_audience = EVERYBODY in self.audience or other.audience <= self.audience
        return self.label == other.label and other.tool_ids <= self.tool_ids and within_limit and within_audience

    def reaches(self, person_id: str, team_ids: frozenset[str], roles: frozenset[str]) -> bool:
        in_audience = not self.audience.isdisjoint({EVERYBODY, person_id, *team_ids})
        return in_audience and (self.limit is None or self.limit.admits(team_ids, roles))

    def to_json(self) -> dict[str, Any]:
        limit = self.limit and {"teams": sorted(self.limit.team_ids), "roles": sorted(self.limit.roles)}
        return {"label": self.label, "tools": sorted(self.tool_ids), "limit": limit, "audience": sorted(self.audience)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Exposure":
        limit = stored["limit"] and Limit(frozenset(stored["limit"]["teams"]), frozenset(stored["limit"]["roles"]))
        return cls(stored["label"], frozenset(stored["tools"]), limit, frozenset(stored["audience"]))
