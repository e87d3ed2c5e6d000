"""Diagnose: a person tries each of their Google accounts at each service."""

from dataclasses import dataclass

from django.db import connection

from audit.types import EventType
from connectors.registry.access import connectors_wanting_own_key
from connectors.registry.actions.keys import key_was_refused, keys_of
from connectors.registry.endpoints import egress_policy, endpoint_of
from connectors.registry.google.accounts import accounts_from
from connectors.registry.models import Connector, State
from connectors.registry.waits import Waits, waits_in_force
from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.google.accounts import GoogleCaller
from connectors.upstream.google.classify import Availability, standings
from connectors.upstream.google.diagnosis import ProbeResult
from connectors.upstream.google.errors import SignInAgain
from connectors.upstream.sources import google_source
from people.changes import changing, record
from people.errors import Conflict, Invalid, Unavailable
from people.principal import Principal
from vault.keys import SealedKey


@dataclass(frozen=True, slots=True)
class Diagnosis:
    alias: str
    account: str
    services: list[ProbeResult]
    tools: dict[Availability, list[str]]

    @property
    def ok(self) -> bool:
        return all(finding.code == "ok" for finding in self.services)


def diagnose(connector: Connector, *, by: Principal) -> list[Diagnosis]:
    person = by.require_session("diagnose their accounts")
    with changing(by):
        connector = _open_to_diagnosis(connector, by)
        keys = [SealedKey.of(key) for key in keys_of(connector).filter(person=person).order_by("alias")]
        if not keys:
            raise Conflict(f"Connect an account at {connector} first.", code="personal_key_missing")
        endpoint = endpoint_of(connector, egress_policy(by.organisation))
        about = {"connector": connector.slug, "person": person.email}
        record(
            EventType.CONNECTOR_TESTED, by, change="diagnosed", account=", ".join(it.account for it in keys), **about
        )
        waits = Waits(by.organisation.pk, connector.slot, waits_in_force())
    accounts = accounts_from(keys, by.organisation.pk, connector.slot, endpoint.egress, waits)
    caller = GoogleCaller(person.pk, accounts=accounts)
    connection.close()
    try:
        findings = loop.run(google_source.diagnose(endpoint, caller))
    except UpstreamError as error:
        raise Unavailable(error.message) from None
    diagnoses = []
    for key in keys:
        its = [finding for finding in findings if finding.account == key.alias]
        if any(finding.code == SignInAgain.code for finding in its):
            key_was_refused(connector.pk, key.id, by=by)
        diagnoses.append(Diagnosis(key.alias, key.account, its, standings(endpoint.configuration, set(key.scopes))))
    return diagnoses


def _open_to_diagnosis(connector: Connector, by: Principal) -> Connector:
    if not connector.is_google:
        raise Invalid("Only accounts at a Google Workspace connector can be diagnosed.", code="not_google")
    connector = connectors_wanting_own_key(by).fetch(pk=connector.pk)
    if connector.state == State.PAUSED:
        raise Conflict(f"{connector} is paused. An admin can resume it.", code="connector_paused")
    return connector
