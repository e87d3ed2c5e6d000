"""Events in words."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from audit.rows import Row
from audit.text import printable
from audit.types import EventType

_TITLES: dict[str, str] = {
    EventType.CALL_STARTED: "Call started",
    EventType.CALLED: "Call finished",
    EventType.CALL_REFUSED: "Call refused",
    EventType.KEY_ADDED: "Key added",
    EventType.KEY_REMOVED: "Key removed",
    EventType.KEY_REJECTED: "Key rejected",
    EventType.KEY_REVOKED: "Revocation at the vendor",
    EventType.SSO_CHANGED: "Single sign-on changed",
    EventType.SSO_LINKED: "Single sign-on connected",
    EventType.SSO_REFUSED: "Single sign-on refused",
    EventType.SCIM_TOKEN_CHANGED: "SCIM token changed",
    EventType.EXPORTED: "Audit log exported",
}
_LABELS = {"duration_ms": "Duration (ms)", "key_kind": "Key", "account": "Account reached"}
_LABELS |= {"upstream_status": "Server's status"}
_DOORS = {"web": "in the console", "api": "over the API", "cli": "at the command line", "task": "in the background"}
_DOORS |= {"mcp": "over MCP", "admin": "in the admin site", "scim": "over SCIM"}
_SUBJECTS = ("toolset", "team", "model", "name", "front_end")
_PLAIN_CHANGES = ("created", "deleted", "revoked", "accepted", "confirmed", "removed", "returned", "sent_for_review")
_STATES = {"live": "made live", "paused": "paused", "needs_attention": "needs attention"}
_LONGEST_VALUE = 20_000


def label(name: str) -> str:
    return _TITLES.get(name) or _LABELS.get(name) or name.replace("_", " ").capitalize()


def in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value in (None, "", [], {}):
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    shown = "\n".join(printable(line, _LONGEST_VALUE) for line in text[:_LONGEST_VALUE].splitlines())
    return shown + ("… (an export has the rest)" if len(text) > _LONGEST_VALUE else "")


@dataclass(frozen=True)
class Told:
    event: Row
    program: str = ""

    @property
    def title(self) -> str:
        title, change = label(self.event["type"]), self.event["data"].get("change")
        if not title.endswith(" changed") or change in (None, "changed"):
            return title
        subject = title.removesuffix(" changed")
        if change == "state" and (state := _STATES.get(self.event["data"]["after"]["state"])):
            return f"{subject} {state}"
        words = str(change).replace("_", " ")
        return f"{subject} {words}" if change in _PLAIN_CHANGES else f"{subject}: {words}"

    @property
    def about(self) -> str:
        event = self.event
        things = [event["connector"], event["tool"], *map(event["data"].get, _SUBJECTS), event["agent"]]
        return " · ".join(printable(thing, 120) for thing in things if thing and isinstance(thing, str))

    @property
    def kind(self) -> str:
        """Of a call. Other events use the same key for other things."""
        return str(self.event["data"].get("kind", "")) if "call" in self.event["data"] else ""

    @property
    def door(self) -> str:
        return _DOORS.get(self.event["door"], f"through {self.event['door']}")

    @property
    def details(self) -> list[tuple[str, str]]:
        apart = ("change", "before", "after") if self.changes else ()
        values = {name: in_words(value) for name, value in self.event["data"].items() if name not in apart}
        return sorted((label(name), text) for name, text in values.items() if text)

    @property
    def changes(self) -> list[tuple[str, str, str]]:
        """Each field, as it was before and after."""
        before, after = (self.event["data"].get(side) or {} for side in ("before", "after"))
        if not isinstance(before, Mapping) or not isinstance(after, Mapping):
            return []
        return [(label(name), in_words(before.get(name)), in_words(after.get(name))) for name in {**before, **after}]
