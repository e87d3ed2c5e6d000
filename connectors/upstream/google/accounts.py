"""A person's Google accounts, and which of them a call means."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from connectors.upstream.errors import UpstreamError
from connectors.upstream.google.errors import GoogleInvalid, SignInAgain
from connectors.upstream.source import Caller, Json
from vault.secret import Secret

ALL = "*"


@dataclass(frozen=True, slots=True)
class Account:
    alias: str
    email: str
    scopes: frozenset[str]
    token: Callable[[Secret | None], Awaitable[Secret]] = field(compare=False, repr=False)
    """Given None, a current access token; given one that Google refused, a newer one.

    Raises `SignInAgain` when the grant is over, and another `UpstreamError` for a passing fault.
    """
    note_wait: Callable[[UpstreamError], Awaitable[None]] | None = field(default=None, compare=False, repr=False)
    """Hears at once of a failure with `Retry-After`, so that other calls keep off while this one waits."""


@dataclass(frozen=True, slots=True)
class GoogleCaller(Caller):
    accounts: tuple[Account, ...] = ()
    """Only the asking person's own."""
    connect_url: str = ""
    """Where they connect an account again."""


class HasAlias(Protocol):
    @property
    def alias(self) -> str: ...
    @property
    def email(self) -> str: ...


A = TypeVar("A", bound=HasAlias)


def choose_accounts(accounts: Sequence[A], arguments: Json, *, write: bool) -> list[A]:
    """The accounts that the `account` argument names. It may be left out only by a person who has just one."""
    if not accounts:
        raise SignInAgain("No Google account is connected. Connect one first.")
    names = _names(arguments.get("account"))
    yours = f"The connected accounts are: {', '.join(account.alias for account in accounts)}."
    if not names and len(accounts) > 1:
        raise GoogleInvalid(f"Say which account to use{'' if write else ', or * for all'}. {yours}")
    if write and (ALL in names or len(names) > 1):
        raise GoogleInvalid(f"A write takes exactly one account. {yours}")
    chosen = {}
    for name in names:
        found = [it for it in accounts if name in (ALL, it.alias.casefold())]
        found = found or [it for it in accounts if name == it.email.casefold()][:1]
        if not found:
            raise GoogleInvalid(f"No connected account is called {name[:80]!r}. {yours}")
        if write and len(found) > 1:
            raise GoogleInvalid(f"More than one account is called {name[:80]!r}. Name it by its address.")
        chosen.update({account.alias: account for account in found})
    if len(chosen) > 1 and arguments.get("pageToken"):
        raise GoogleInvalid("A pageToken belongs to one account. Name the account whose result gave it.")
    return list(chosen.values() or accounts)


def asks_for_several(arguments: Json) -> bool:
    """The form of the argument decides the form of the result, however many accounts there are."""
    names = _names(arguments.get("account"))
    return isinstance(arguments.get("account"), list) or ALL in names or len(names) > 1


def _names(given: object) -> list[str]:
    names = given.split(",") if isinstance(given, str) else [] if given is None else given
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise GoogleInvalid("The account must be an alias, a list of aliases or *.")
    return list(dict.fromkeys(name.strip().casefold() for name in names if name.strip()))
