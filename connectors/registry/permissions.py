"""What a manager may do to a connector. Each rule returns why not, or nothing when they may."""

from collections.abc import Set
from dataclasses import dataclass

from connectors.registry.connector_settings import SETTINGS, Holds, Manager, Setting

SIGN_IN_SETTINGS = {name for name, setting in SETTINGS.items() if setting.manager is Manager.UNTIL_IT_WORKS}


@dataclass(frozen=True, slots=True)
class ConnectorRole:
    """How one person stands towards one connector."""

    admin: bool
    owner: bool
    """They set it up, and still manage a team's agents."""
    draft: bool
    paused_it: bool = False
    in_review: bool = False
    returned: bool = False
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


def why_not_set(standing: ConnectorRole, name: str) -> str:
    # A form's field may stand for part of a setting, as one Google service does.
    setting = SETTINGS.get(name) or Setting(name, Holds.LINE, name, None)
    if standing.admin or not standing.owner or setting.manager is Manager.ALWAYS:
        return why_not_manage(standing)
    if setting.manager is Manager.IN_A_DRAFT:
        return why_not_once_live(standing, f"change {setting.what}")
    if setting.manager is Manager.UNTIL_IT_WORKS:
        # A first entry that has never worked may be corrected, and so may whatever an admin sent back.
        first = name not in standing.entered or (standing.test_failed and name not in standing.proved)
        if (first or standing.returned) and standing.draft and not standing.in_review:
            return ""
        return f"Only an admin can change {setting.what} now."
    return f"Only an admin can change {setting.what}."


def why_not_resume(standing: ConnectorRole) -> str:
    if standing.admin or standing.paused_it:
        return why_not_manage(standing)
    return why_not_manage(standing) or "Someone else paused this connector, so only an admin can resume it."


def why_not_add_own_key(standing: ConnectorRole) -> str:
    if standing.manages or not standing.draft:
        return ""
    return "This connector is still being set up. Add your key once it is live."
