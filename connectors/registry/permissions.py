"""What a manager may do to a connector. Each rule returns why not, or nothing when they may."""

from collections.abc import Set
from dataclasses import dataclass

SIGN_IN_SETTINGS = {
    "address": "the address",
    "header": "the key's header",
    "key_format": "the key format",
    "key_prefix": "the key's prefix",
    "company_key": "the company's key",
}
_ADMIN_SETTINGS = {
    "sensitive": "whether it is Sensitive",
    "oauth_client": "the OAuth client",
    "allow_destructive": "whether destructive tools are allowed",
    "hourly_limit": "the hourly limit",
    "note_for_agents": "the note for agents",
    "raised_caps": "the caps on descriptions and schemas",
    "allow_sampling": "whether the server may ask a client's model",
    "hold_changes": "whether changed tools are held",
}
_DRAFT_SETTINGS = {
    "name": "the name",
    "key_mode": "whose key is used",
    "acting_for": "whether the system is told who is asking",
    "acting_for_header": "the acting-for header",
    "extra_headers": "the extra headers",
    "document_id": "the document",
    "document_url": "the document",
    "operations": "which operations are picked",
    "test_operation": "the test operation",
}
_MANAGER_SETTINGS = {"note_for_people", "timeout_seconds", "text_cap"}


@dataclass(frozen=True, slots=True)
class ConnectorRole:
    """How one person stands towards one connector."""

    admin: bool
    owner: bool
    """They set it up, and still manage a team's agents."""
    draft: bool
    paused_it: bool = False
    in_review: bool = False
    test_failed: bool = False
    entered: Set[str] = frozenset()
    proved: Set[str] = frozenset()

    @property
    def manages(self) -> bool:
        return self.admin or self.owner


def why_not_manage(standing: ConnectorRole) -> str:
    return "" if standing.manages else "Only an admin, or the manager who set this connector up, can do this."


def why_not_once_live(standing: ConnectorRole, what: str) -> str:
    if standing.admin or standing.draft:
        return why_not_manage(standing)
    return why_not_manage(standing) or f"Once a connector is live, only an admin can {what}."


def why_not_set(standing: ConnectorRole, setting: str) -> str:
    if standing.admin or not standing.owner or setting in _MANAGER_SETTINGS:
        return why_not_manage(standing)
    if setting in _DRAFT_SETTINGS:
        return why_not_once_live(standing, f"change {_DRAFT_SETTINGS[setting]}")
    if setting in SIGN_IN_SETTINGS:
        # A first entry that has never worked may be corrected.
        first = setting not in standing.entered or (standing.test_failed and setting not in standing.proved)
        if first and standing.draft and not standing.in_review:
            return ""
        return f"Only an admin can change {SIGN_IN_SETTINGS[setting]} now."
    return f"Only an admin can change {_ADMIN_SETTINGS.get(setting, setting)}."


def why_not_resume(standing: ConnectorRole) -> str:
    if standing.admin or standing.paused_it:
        return why_not_manage(standing)
    return why_not_manage(standing) or "Someone else paused this connector, so only an admin can resume it."


def why_not_add_own_key(standing: ConnectorRole) -> str:
    if standing.manages or not standing.draft:
        return ""
    return "This connector is still being set up. Add your key once it is live."
