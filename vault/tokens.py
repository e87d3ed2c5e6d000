"""The OAuth tokens that a sign-in service gave. No database here, so that `connectors.upstream` can make them."""

import json
from dataclasses import dataclass

from vault.secret import Secret

_EARLY_SECONDS = 60


@dataclass(frozen=True, slots=True)
class OAuthTokens:
    access: Secret
    refresh: Secret
    """Empty where the service gave none."""
    document: Secret
    """All that the wire needs to refresh or revoke them."""
    issued_at: float
    expires_at: float | None
    scopes: tuple[str, ...] = ()
    subject: str = ""
    """The account, where the service named it."""
    email: str = ""

    def expired(self, now: float) -> bool:
        return self.expires_at is not None and now >= self.expires_at

    def due(self, now: float) -> bool:
        """Whether to refresh: a little early, so that no token runs out on its way."""
        life = (self.expires_at or 0) - self.issued_at
        return self.expired(now + min(_EARLY_SECONDS, life / 4))

    def to_bytes(self) -> bytes:
        secrets = [self.access.reveal(), self.refresh.reveal(), self.document.reveal()]
        return json.dumps([*secrets, self.issued_at, self.expires_at, self.scopes]).encode()

    @classmethod
    def from_bytes(cls, plain: bytes) -> "OAuthTokens":
        access, refresh, document, issued_at, expires_at, scopes = json.loads(plain)
        return cls(Secret(access), Secret(refresh), Secret(document), issued_at, expires_at, tuple(scopes))
