"""What a provider says about somebody, once its token has been checked."""

from dataclasses import dataclass
from typing import Any, Self

from audit.text import printable
from people import validators
from people.errors import Forbidden, Invalid

GOOGLE = "https://accounts.google.com"


class SignInRefused(Forbidden):
    """Why somebody was not signed in."""


@dataclass(frozen=True)
class Claims:
    subject: str
    email: str
    """Empty when the provider gave none, or does not stand behind it."""
    name: str
    groups: frozenset[str] | None
    """Case-folded. None when the provider says that it left them out, as Entra does past 200."""
    proved_at: float
    """When they last proved to the provider who they are; 0 if that is not known."""
    doubt: str = ""
    """Why the provider could not be asked about the address."""

    @classmethod
    def read(cls, said: dict[str, Any], *, groups_claim: str, proved_at: float, doubt: str = "") -> Self:
        subject = said["sub"]
        if not subject or subject != printable(subject, 255):
            raise SignInRefused("The identity provider's ID token has no usable subject.", code="invalid_id_token")
        name = said.get("name")
        name = printable(" ".join(name.split()), 100) if isinstance(name, str) else ""
        return cls(subject, "" if doubt else _email(said), name, _groups(said, groups_claim), proved_at, doubt)


def with_details(token: dict[str, Any], details: dict[str, Any]) -> dict[str, Any]:
    """Fills in what the ID token leaves out from userinfo. `email_verified` counts only for the address beside it."""
    said = {**token, **{name: value for name, value in details.items() if token.get(name) is None}}
    if details.get("email_verified") is not None and None in (token.get("email"), token.get("email_verified")):
        addresses = {str(source["email"]).strip().lower() for source in (token, details) if source.get("email")}
        said["email_verified"] = len(addresses) == 1 and details["email_verified"]
    return said


def _email(said: dict[str, Any]) -> str:
    # Entra sends no email_verified, and Cognito sends it as text.
    verified = str(said.get("email_verified", True)).lower() == "true"
    # Anyone can open a private Google account under a work address, and keep it after leaving.
    private = said["iss"] == GOOGLE and not said.get("hd")
    try:
        return validators.email(str(said.get("email"))) if verified and not private else ""
    except Invalid:
        return ""


def _groups(said: dict[str, Any], claim: str) -> frozenset[str] | None:
    elsewhere = said.get("_claim_names")
    if claim not in said and isinstance(elsewhere, dict) and claim in elsewhere:
        return None
    groups = said.get(claim)
    return frozenset(
        group.strip().casefold()
        for group in (groups if isinstance(groups, list) else [groups])
        if isinstance(group, str)
    )
