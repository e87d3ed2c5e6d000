"""What a built-in source fixes about signing in, so that an admin enters only a client."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from connectors.registry.models import Connector
from connectors.upstream.oauth.shapes import Endpoints


@dataclass(frozen=True, slots=True)
class BuiltInProvider:
    endpoints: Endpoints | None = None
    scopes: Sequence[str] = ()
    authorization_params: Mapping[str, str] = field(default_factory=dict)
    several_accounts: bool = False
    """A person may connect several accounts, each under an alias. The service must name them in an ID token."""
    needs_refresh_token: bool = False
    needs_secret: bool = False
    project: str = ""
    """Set where revoking one token ends all that its account gave to this project: only the last grant is revoked."""


PROVIDERS: dict[str, Callable[[Connector], BuiltInProvider]] = {}
"""By kind of source."""


def provider_of(connector: Connector) -> BuiltInProvider:
    describe = PROVIDERS.get(connector.connection.kind)
    return describe(connector) if describe else BuiltInProvider()
