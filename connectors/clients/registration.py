"""How a client becomes known: it registers (RFC 7591), or its id is the address of a document that describes it."""

import re
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone
from oauth2_provider.models import Application

from audit.text import printable
from connectors.clients.addresses import redirect_refusal
from connectors.clients.models import Consent
from connectors.upstream import loop
from connectors.upstream.errors import AddressRefused, UpstreamError
from connectors.upstream.http.fetch import fetch_json
from connectors.upstream.source import EgressPolicy
from people.errors import Invalid
from people.models.token import hash_token, new_token
from people.scope import all_tenants

AUTH_METHODS = ("none", "client_secret_basic", "client_secret_post")
GRANT_TYPES = ("authorization_code", "refresh_token")
MOST_REDIRECTS = 10
MOST_UNUSED = 10_000
UNUSED_KEPT_FOR = timedelta(days=7)
METADATA_BYTES = 16 * 1024
DOCUMENT_SECONDS = 5.0
DOCUMENT_KEPT_FOR = timedelta(hours=1)

_DOCUMENT_ADDRESS = re.compile(r"(?=[!-~]{1,255}\Z)https://[^/?#@]+(/(?!\.\.?(/|\?|\Z))[^/?#]*)+(\?[^#]*)?")


def register(metadata: Any) -> dict[str, Any]:
    """The registration as it was accepted. It is the only time that a secret is shown."""
    fields = _read(metadata)
    method = metadata.get("token_endpoint_auth_method") or "client_secret_basic"
    if method not in AUTH_METHODS:
        raise _invalid(f"token_endpoint_auth_method must be one of {', '.join(AUTH_METHODS)}.")
    secret = "" if method == "none" else new_token("pbs")
    if secret:
        fields.update(client_type=Application.CLIENT_CONFIDENTIAL, client_secret=hash_token(secret))
    _make_room()
    client = Application.objects.create(**fields, registration_source=Application.RegistrationSource.DCR)
    return {
        "client_id": client.client_id,
        "client_id_issued_at": int(client.created.timestamp()),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris.split(),
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
        **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
    }


def learn_from_document(client_id: str) -> None:
    """Does nothing for an id that is no address. Call it only for a signed-in person: it makes a request."""
    now = timezone.now()
    if not client_id.startswith("https://"):
        return
    if not _DOCUMENT_ADDRESS.fullmatch(client_id):
        raise _invalid("The client's id must be an https address with a plain path, of at most 255 characters.")
    if Application.objects.filter(client_id=client_id, cimd_expires_at__gt=now).exists():
        return
    metadata = _fetch(client_id)
    fields = _read(metadata)
    if metadata.get("client_id") != client_id:
        raise _invalid("The client's metadata document is about another client.")
    methods = [metadata.get("token_endpoint_auth_method", "none")]
    if "none" not in methods + _strings(metadata, "token_endpoint_auth_methods_supported", []):
        raise _invalid("A client with a metadata document must support the token_endpoint_auth_method none.")
    fields.update(registration_source=Application.RegistrationSource.CIMD, cimd_expires_at=now + DOCUMENT_KEPT_FOR)
    _make_room()
    Application.objects.update_or_create(client_id=client_id, defaults=fields)


def forget_unused() -> None:
    with all_tenants():
        _unused().filter(updated__lt=timezone.now() - UNUSED_KEPT_FOR).delete()


def _unused() -> QuerySet[Any]:
    unused: QuerySet[Any] = Application.objects.exclude(pk__in=Consent.objects.values("client_id"))
    return unused


def _make_room() -> None:
    """The oldest give way, so that a flood neither fills the database nor shuts out new clients."""
    with all_tenants():
        if surplus := list(_unused().order_by("-pk").values_list("pk", flat=True)[MOST_UNUSED - 1 :]):
            _unused().filter(pk__in=surplus).delete()


def _fetch(address: str) -> Any:
    # A stranger chooses this address, so no organisation's private networks are open to it.
    policy = EgressPolicy(proxy=settings.EGRESS_PROXY, ca_bundle=settings.EGRESS_CA_BUNDLE)
    connection.close()
    try:
        return loop.run(fetch_json(address, policy, max_bytes=METADATA_BYTES, seconds=DOCUMENT_SECONDS))
    except AddressRefused:
        raise _invalid("The client's metadata document is not at a public address.") from None
    except UpstreamError as error:
        raise _invalid(f"The client's metadata document could not be read. {error.message}") from None


def _read(metadata: Any) -> dict[str, Any]:
    """The fields of a public client. What Patchbay does not offer is left out, as long as something usable remains."""
    if not isinstance(metadata, dict):
        raise _invalid("The client's metadata must be a JSON object.")
    if "authorization_code" not in _strings(metadata, "grant_types", ["authorization_code"]):
        raise _invalid("grant_types must include authorization_code.")
    name, uris = metadata.get("client_name") or "", _strings(metadata, "redirect_uris", [])
    if not isinstance(name, str):
        raise _invalid("client_name must be a string.")
    if not 1 <= len(uris) <= MOST_REDIRECTS:
        raise Invalid(f"Give from 1 to {MOST_REDIRECTS} redirect_uris.", code="invalid_redirect_uri")
    usable = [uri for uri in uris if not redirect_refusal(uri)]
    if not usable:
        raise Invalid(redirect_refusal(uris[0]), code="invalid_redirect_uri")
    return {
        "name": printable(" ".join(name.split()), 80).strip() or "Unnamed client",
        "redirect_uris": " ".join(usable),
        "client_type": Application.CLIENT_PUBLIC,
        "authorization_grant_type": Application.GRANT_AUTHORIZATION_CODE,
        "client_secret": "",
        "hash_client_secret": False,
    }


def _strings(metadata: dict[str, Any], name: str, default: list[str]) -> list[str]:
    values = metadata.get(name) or default
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise _invalid(f"{name} must be a list of strings.")
    return values


def _invalid(message: str) -> Invalid:
    return Invalid(message, code="invalid_client_metadata")
