"""Hands a person's connected accounts to the wire. A token is fetched only for an account that is reached."""

from collections.abc import Iterable

from connectors.registry.oauth.access_tokens import GrantRef, fresh_tokens
from connectors.upstream.google.accounts import Account
from connectors.upstream.google.errors import SignInAgain
from connectors.upstream.oauth.errors import GrantEnded
from connectors.upstream.source import EgressPolicy
from vault.grants import Held
from vault.keys import SealedKey, Slot
from vault.secret import Secret


def accounts_from(
    keys: Iterable[SealedKey], organisation_id: str, slot: Slot, egress: EgressPolicy
) -> tuple[Account, ...]:
    """For one call. The caller has decided that these keys may be used."""
    return tuple(_account(key, GrantRef(organisation_id, key.id, slot, egress)) for key in keys)


def _account(key: SealedKey, grant: GrantRef) -> Account:
    held: Held | None = None

    async def token(refused: Secret | None) -> Secret:
        nonlocal held
        if not key.works:
            raise SignInAgain(SignInAgain.advice)
        try:
            held = await fresh_tokens(grant, refused=held if refused else None)
        except GrantEnded as error:
            raise SignInAgain(f"{SignInAgain.advice} {error.message}") from None
        return held.tokens.access

    return Account(key.alias, key.account, frozenset(key.scopes), token)
