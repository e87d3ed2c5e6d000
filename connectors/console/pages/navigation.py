"""The sidebar, as data. It only decides what is listed: each page checks who may open it."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from people.access import sees_directory
from people.models import Notice
from people.principal import Principal


def _everyone(by: Principal) -> bool:
    return True


def _admins(by: Principal) -> bool:
    return by.is_admin


def _managers(by: Principal) -> bool:
    return by.is_admin or bool(by.managed_team_ids)


def _unread(by: Principal) -> int:
    return Notice.objects.filter(person=by.person, read_at__isnull=True).count()


@dataclass(frozen=True)
class MenuItem:
    label: str
    path: str
    icon: str
    shown_to: Callable[[Principal], bool] = _everyone
    badge: str = ""
    """The id of the element that holds a count beside the label."""
    count: Callable[[Principal], int] | None = None


PLACES = {
    "": [
        MenuItem("Home", "/", "home"),
        MenuItem("Ask", "/ask", "send"),
        MenuItem("My agents", "/my-agents", "apps"),
        MenuItem("Approvals", "/approvals", "checkbox", badge="approvals-badge"),
        MenuItem("Inbox", "/inbox", "inbox", badge="inbox-badge", count=_unread),
    ],
    "Workspace": [
        MenuItem("Connectors", "/connectors", "plug", _managers),
        MenuItem("Agents", "/agents", "robot", sees_directory),
        MenuItem("Models", "/models", "cpu", _admins),
        MenuItem("Rules", "/rules", "shield-check", _admins),
    ],
    "Administration": [
        MenuItem("People", "/people", "users", _admins),
        MenuItem("Teams", "/teams", "users-group", _admins),
        MenuItem("Tokens", "/tokens", "key", _admins),
        MenuItem("Usage", "/usage", "activity", lambda by: by.reads_record),
        MenuItem("Audit log", "/audit", "list-details", lambda by: by.reads_record),
        MenuItem("Destinations", "/destinations", "bell", _admins),
        MenuItem("Organisation", "/organisation", "settings", _admins),
    ],
    "You": [
        MenuItem("Your audit log", "/audit", "history", lambda by: not by.reads_record),
        MenuItem("Profile", "/profile", "user"),
    ],
}


@dataclass(frozen=True)
class NavLink:
    place: MenuItem
    current: bool
    count: int


@dataclass(frozen=True)
class NavSection:
    heading: str
    links: list[NavLink]


def is_at(path: str, href: str, *, exact: bool = False) -> bool:
    """Whether the page at `path` is `href`, or lies under it."""
    href = unquote(href)
    return path == href or (not exact and href != "/" and path.startswith(href.rstrip("/") + "/"))


def sections(by: Principal, path: str) -> list[NavSection]:
    if is_at(path, "/accounts"):
        path = "/profile"
    elif is_at(path, "/agents") and not sees_directory(by):
        path = "/my-agents"
    found = []
    for heading, places in PLACES.items():
        shown = [place for place in places if place.shown_to(by)]
        links = [NavLink(place, is_at(path, place.path), place.count(by) if place.count else 0) for place in shown]
        if links:
            found.append(NavSection(heading, links))
    return found
