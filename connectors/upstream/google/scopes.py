"""The built-in services, and the scopes that a person is asked for."""

from typing import NamedTuple

IDENTITY = ("openid", "email")


def scopes(*names: str) -> frozenset[str]:
    return frozenset(name if "//" in name else f"https://www.googleapis.com/auth/{name}" for name in names)


class Bundle(NamedTuple):
    read: frozenset[str]
    write: frozenset[str]
    """Asked for as well as `read`."""


class GoogleService(NamedTuple):
    title: str
    version: str
    bundle: Bundle


SERVICES = {
    "drive": GoogleService("Google Drive API", "v3", Bundle(scopes("drive.readonly"), scopes("drive"))),
    "gmail": GoogleService("Gmail API", "v1", Bundle(scopes("gmail.readonly"), scopes("gmail.modify"))),
    "calendar": GoogleService(
        "Google Calendar API", "v3", Bundle(scopes("calendar.readonly"), scopes("calendar.events"))
    ),
    "sheets": GoogleService("Google Sheets API", "v4", Bundle(scopes("spreadsheets.readonly"), scopes("spreadsheets"))),
    "docs": GoogleService("Google Docs API", "v1", Bundle(scopes("documents.readonly"), scopes("documents"))),
}
