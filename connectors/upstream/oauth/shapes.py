"""What signing in takes and gives. The SDK's own models travel inside a `Secret`, as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from connectors.upstream.source import EgressPolicy
from vault.secret import Secret


@dataclass(frozen=True, slots=True)
class Endpoints:
    """Those of a sign-in service, where they are not discovered."""

    token: str
    authorization: str = ""
    revocation: str = ""
    issuer: str = ""


@dataclass(frozen=True, slots=True)
class Setup:
    address: str = field(repr=False)
    egress: EgressPolicy
    redirect_uri: str
    resource: str = ""
    """What tokens are asked for when `endpoints` are given. Empty sends none."""
    endpoints: Endpoints | None = None
    client_id: str = ""
    client_secret: Secret | None = None
    metadata_url: str = ""
    """Where Patchbay describes itself, for services that take an address as a client id."""
    scopes: tuple[str, ...] = ()
    """Empty asks for those that the server suggests."""
    authorization_params: Mapping[str, str] = field(default_factory=dict)
    secret_address: bool = False


@dataclass(frozen=True, slots=True)
class SignInService:
    """A sign-in service, as found or as entered."""

    issuer: str
    endpoints: Endpoints
    scopes: tuple[str, ...]
    takes_new_clients: bool
    document: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Started:
    url: str = field(repr=False)
    state: Secret
    pending: Secret
    registration: Secret | None
    """A client that was registered just now, to keep for the next person."""
