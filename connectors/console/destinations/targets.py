"""A destination's address and key: read as people paste them, sealed, and opened for sending."""

import re
from dataclasses import dataclass

from connectors.broker.webhooks import signatures
from connectors.console.destinations.models import Destination, DestinationKind
from connectors.registry.endpoints import egress_policy
from connectors.registry.validators import MAX_KEY_LENGTH, trimmed
from connectors.upstream.errors import AddressRefused
from connectors.upstream.http.address import check_origin, split_address
from connectors.upstream.http.headers import HeaderRefused, check_header
from connectors.upstream.source import EgressPolicy
from people.errors import Invalid
from people.models import Organisation
from vault.cipher import CannotUnseal
from vault.sealing import load_keyring
from vault.secret import Secret

SLACK_API = "https://slack.com/api"

_SPLUNK_PATH, _OTLP_PATH = "/services/collector/event", "/v1/logs"
_COMPLETED: dict[str, dict[str, str]] = {
    DestinationKind.SPLUNK: {"": _SPLUNK_PATH, "/services/collector": _SPLUNK_PATH},
    DestinationKind.OTLP: {"": _OTLP_PATH, "/otlp": f"/otlp{_OTLP_PATH}"},
}
_LEAD_IN = re.compile(r"(?i)(authorization:\s*)?((bearer|splunk)\s+)?")


@dataclass(frozen=True)
class DestinationTarget:
    """All that sending needs, so that it needs no database."""

    id: str
    kind: str
    organisation: Organisation
    address: Secret
    key: Secret
    policy: EgressPolicy


def target_of(destination: Destination) -> DestinationTarget | None:
    """None if its address is gone, as after a restore without keys."""
    if not destination.sealed_address:
        return None
    keyring, key = load_keyring(), b""
    try:
        address = keyring.open(bytes(destination.sealed_address), "destination address", destination.pk).decode()
        if destination.has_key:
            key = keyring.open(bytes(destination.sealed_key), "destination key", destination.pk, address)
    except CannotUnseal:
        return None
    organisation = destination.organisation
    secrets = Secret(address), Secret(key.decode())
    return DestinationTarget(destination.pk, destination.kind, organisation, *secrets, egress_policy(organisation))


def seal(destination: Destination, address: Secret, key: Secret) -> None:
    keyring, id = load_keyring(), destination.pk
    destination.sealed_address = keyring.seal(address.reveal().encode(), "destination address", id)
    destination.sealed_key = (
        keyring.seal(key.reveal().encode(), "destination key", id, address.reveal()) if key else b""
    )


def clean_address(kind: str, pasted: Secret, organisation: Organisation) -> Secret:
    if not trimmed(pasted.reveal()):
        raise Invalid.field("address", "Enter the address to send to.")
    try:
        origin, target = split_address(pasted.reveal())
        check_origin(origin, egress_policy(organisation))
    except AddressRefused as error:
        raise Invalid.field("address", error.message) from None
    path, mark, query = target.partition("?")
    if kind == DestinationKind.SPLUNK and "/services/collector/raw" in path:
        raise Invalid.field("address", f"Patchbay sends JSON events. End the address in {_SPLUNK_PATH}.")
    return Secret(f"{origin}{_COMPLETED.get(kind, {}).get(path.rstrip('/'), path)}{mark}{query}")


def clean_key(kind: str, pasted: Secret) -> Secret:
    """No refusal quotes it."""
    key = trimmed(pasted.reveal())
    if not key:
        return Secret("")
    if kind == DestinationKind.TEAMS:
        raise Invalid.field("key", "Teams takes no key: the workflow's address holds it.")
    if len(key) > MAX_KEY_LENGTH or not (key.isascii() and key.isprintable()):
        raise Invalid.field("key", "The key is too long, or holds a line break or a character that cannot be sent.")
    try:
        if kind == DestinationKind.WEBHOOK:
            signatures.standard_key(key)
        elif kind == DestinationKind.OTLP:
            check_header(*otlp_header(key))
        else:
            key = _LEAD_IN.sub("", key, count=1)
    except (Invalid, HeaderRefused) as error:
        raise Invalid.field("key", error.message) from None
    return Secret(key)


def otlp_header(key: str) -> tuple[str, str]:
    """Vendors differ, so the key may be a whole header, a value with its scheme, or a bare token."""
    name, colon, value = key.partition(": ")
    if colon:
        return name.strip(), value.strip()
    return "Authorization", key if " " in key else f"Bearer {key}"


def is_slack_api(address: Secret) -> bool:
    return split_address(address.reveal())[1].rstrip("/") in ("", "/api")


def slack_api(address: Secret) -> str:
    """The Web API that goes with an incoming webhook: at slack.com for hooks.slack.com, and likewise for GovSlack."""
    origin = split_address(address.reveal())[0]
    is_slacks = origin.host in ("hooks.slack.com", "hooks.slack-gov.com")
    return f"https://{origin.host.removeprefix('hooks.')}/api" if is_slacks else f"{origin}/api"
