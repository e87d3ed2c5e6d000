"""Hands a person's connected accounts to the wire. A token is fetched only for an account that is reached."""

from collections.abc import Iterable
from functools import partial

from connectors.registry.oauth.access_tokens import GrantRef, fresh_tokens
from connectors.registry.waits import Waits
from connectors.upstream.errors import AskedToWait, UpstreamError
from connectors.upstream.google.accounts import Account
from connectors.upstream.google.errors import RateLimited, SignInAgain
from connectors.upstream.oauth.errors import GrantEnded
from connectors.upstream.source import EgressPolicy
from vault.grants import Held
from vault.keys import SealedKey, Slot
from vault.secret import Secret


def accounts_from(
    keys: Iterable[SealedKey], organisation_id: str, slot: Slot, egress: EgressPolicy, waits: Waits
) -> tuple[Account, ...]:
    """For one call. The caller has decided that these keys may be used."""
    return tuple(_account(key, GrantRef(organisation_id, key.id, slot, egress), waits) for key in keys)


def _account(key: SealedKey, grant: GrantRef, waits: Waits) -> Account:
    held: Held | None = None
    note_wait = partial(waits.note, key.id)

    async def token(refused: Secret | None) -> Secret:
        nonlocal held
        if not key.works:
            raise SignInAgain(SignInAgain.advice)
        if seconds := waits.seconds_left(key.id):
            limited = RateLimited(AskedToWait(seconds).message)
            limited.retry_after = seconds
            raise limited
        try:
            held = await fresh_tokens(grant, refused=held if refused else None)
        except GrantEnded as error:
            ended = SignInAgain(f"{SignInAgain.advice} {error.message}")
            ended.upstream_status = error.upstream_status
            raise ended from None
        except UpstreamError as error:
            await note_wait(error)
            raise
        return held.tokens.access

    return Account(key.alias, key.account, frozenset(key.scopes), token, note_wait)
