"""A fresh access token for a grant, on the upstream loop. No database connection is held while a service answers."""

import asyncio
import contextvars
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from django.db import Error as DatabaseError
from django.db import connection, transaction

from connectors.upstream.errors import AccessDenied, TimedOut, Unreachable, UpstreamError
from connectors.upstream.oauth.errors import GrantEnded
from connectors.upstream.source import EgressPolicy
from people.fair import FairThreads
from people.models import Organisation, Revision
from people.scope import current_tenant, tenant_scope
from vault import grants
from vault.cipher import CannotUnseal
from vault.grants import Held
from vault.keys import Slot
from vault.models import Key, OAuthGrant
from vault.oauth_clients import entered_secret
from vault.revocations import owe_revocation
from vault.secret import Secret
from vault.tokens import OAuthTokens

T = TypeVar("T")

LEASE_SECONDS = 40
"""Longer than a refresh may take, so a lease that has run out shows that its process died."""
_POLL_SECONDS = 0.1
_REMEMBERED = 2000

_threads = FairThreads("grants", size=4, share=2)
_remembered: OrderedDict[str, Held] = OrderedDict()
_fetching: dict[tuple[asyncio.AbstractEventLoop, str, int], "asyncio.Task[Held]"] = {}


@dataclass(frozen=True, slots=True)
class GrantRef:
    """Names a grant that has been chosen for use. Whoever makes one has decided that it may be."""

    organisation_id: str
    key_id: str
    slot: Slot
    egress: EgressPolicy


async def with_access_token(grant: GrantRef, use: Callable[[Secret], Awaitable[T]]) -> T:
    """Runs `use`, and once more with a new token if the server turned the first away unread."""
    held = await fresh_tokens(grant)
    try:
        return await use(held.tokens.access)
    except AccessDenied as error:
        if error.status != 401:
            raise
        try:
            held = await fresh_tokens(grant, refused=held)
        except UpstreamError as failure:
            raise failure.for_request(may_have_run=error.may_have_run) from None
        if error.may_have_run:
            raise UpstreamError("The token ran out while the call was under way.", may_have_run=True) from None
    return await use(held.tokens.access)


async def fresh_tokens(grant: GrantRef, *, refused: Held | None = None) -> Held:
    """Raises `GrantEnded` when only signing in again helps, and another `UpstreamError` for a passing fault."""
    spent = refused.version if refused else 0
    known = _remembered.get(grant.key_id)
    if known and known.version > spent and not known.tokens.due(time.time()):
        return known
    name = (asyncio.get_running_loop(), grant.key_id, spent)
    if name not in _fetching:
        task = _fetching[name] = asyncio.create_task(_fetch(grant, spent), context=contextvars.Context())
        task.add_done_callback(lambda done: (_fetching.pop(name), done.cancelled() or done.exception()))
    # A caller who gives up must not stop a refresh: its answer may hold the only refresh token that still works.
    return await asyncio.shield(_fetching[name])


async def _fetch(grant: GrantRef, spent: int) -> Held:
    give_up_at, first_seen = time.monotonic() + 2 * LEASE_SECONDS, None
    while time.monotonic() < give_up_at:
        row, held, secret = await _in_database(grant, _read, grant)
        first_seen = first_seen or held.version
        if held.version > first_seen or (held.version > spent and not held.tokens.due(time.time())):
            return _remember(grant, held)
        if lease := await _in_database(grant, grants.take_lease, row, LEASE_SECONDS):
            if renewed := await _renew(grant, row, held, secret, lease, usable=held.version > spent):
                return _remember(grant, renewed)
        else:
            await asyncio.sleep(_POLL_SECONDS)
    raise TimedOut("The sign-in is being renewed elsewhere, and that is taking too long. Try again.")


async def _renew(
    grant: GrantRef, row: OAuthGrant, held: Held, secret: Secret | None, lease: str, *, usable: bool
) -> Held | None:
    """None when another process got there first, and its tokens are the ones to use."""
    steps = await asyncio.to_thread(import_module, "connectors.upstream.oauth.steps")
    try:
        tokens = await steps.refresh(held.tokens, secret, grant.egress)
    except UpstreamError as error:
        await _in_database(grant, grants.release_lease, row, lease)
        if (await _in_database(grant, _read, grant))[1].version != held.version:
            return None
        withdrawn = isinstance(error, GrantEnded) and bool(held.tokens.refresh)
        if usable and not withdrawn and not held.tokens.expired(time.time()):
            return held
        raise
    stored = await _in_database(grant, _store, grant, row, tokens, secret)
    return Held(held.version + 1, tokens) if stored else None


def _read(grant: GrantRef) -> tuple[OAuthGrant, Held, Secret | None]:
    row = grants.find_grant(grant.key_id)
    if row is None or (row.key.connector_id, row.endpoint) != (grant.slot.connector_id, grant.slot.endpoint):
        raise GrantEnded("The sign-in has just been removed or replaced. Try again.")
    try:
        return row, grants.open_grant(row), entered_secret(row.key.connector_id, row.endpoint)
    except CannotUnseal:
        raise UpstreamError("The stored sign-in cannot be opened. Connect again.") from None


@transaction.atomic
def _store(grant: GrantRef, row: OAuthGrant, tokens: OAuthTokens, secret: Secret | None) -> bool:
    Revision.lock(current_tenant())  # So that a removal sees either the old tokens or the new.
    if Organisation.objects.filter(pk=grant.organisation_id).exists() and grants.replace_tokens(row, tokens):
        if list(tokens.scopes) != row.key.scopes:
            Key.objects.filter(pk=row.key_id).update(scopes=list(tokens.scopes))
        return True
    if grants.find_grant(grant.key_id) is None:
        person = row.key.person.email if row.key.person else ""
        owe_revocation((tokens, secret), grant.slot.connector_slug, person, "removed_meanwhile", row.account_family)
    return False


def _remember(grant: GrantRef, held: Held) -> Held:
    """Calls need only the access token, so no other stays in memory."""
    tokens = held.tokens
    kept = OAuthTokens(tokens.access, Secret(""), Secret(""), tokens.issued_at, tokens.expires_at, tokens.scopes)
    _remembered.pop(grant.key_id, None)
    light = _remembered[grant.key_id] = Held(held.version, kept)
    if len(_remembered) > _REMEMBERED:
        _remembered.popitem(last=False)
    return light


async def _in_database(grant: GrantRef, work: Callable[..., T], *args: Any) -> T:
    def run() -> T:
        try:
            with tenant_scope(grant.organisation_id):
                return work(*args)
        except DatabaseError:
            raise Unreachable("The sign-in could not be read or kept: the database is not available.") from None
        finally:
            connection.close()

    return await _threads.run(run, grant.organisation_id)
