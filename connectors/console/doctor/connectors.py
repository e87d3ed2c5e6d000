"""Each connector: what is stored about it, then a listing of its tools that is thrown away."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from django.conf import settings

from connectors.console.doctor.findings import Finding, fault, ok, warning
from connectors.registry.access import visible_connectors
from connectors.registry.actions.keys import keys_of
from connectors.registry.listing.probe import Probe
from connectors.registry.models import Connector, State
from connectors.registry.models.status import LastTestVerdict
from connectors.registry.waits import current_wait, seconds_until
from connectors.upstream.errors import AccessDenied, UpstreamError, asks_for_a_wait
from people import page_urls
from people.models import Organisation
from people.principal import Principal
from people.scope import tenant_scope
from vault.keys import SealedKey, open_key, opens
from vault.sealing import load_keyring

PROBES_AT_ONCE = 8
PROBE_SECONDS = 15


def check(slug: str) -> Iterator[Finding]:
    organisations = list(Organisation.objects.filter(**{"slug": slug} if slug else {}).order_by("slug"))
    if slug and not organisations:
        yield fault("Connectors", f"No organisation has the slug {slug}.", "Correct --organisation.")
    probes: list[tuple[Connector, Probe]] = []
    for organisation in organisations:
        with tenant_scope(organisation.pk):
            connectors = visible_connectors().select_related("organisation").order_by("slug")
            examined = [(connector, *_examine(connector)) for connector in connectors]
        for connector, findings, probe in examined:
            yield from findings
            if probe:
                probes.append((connector, probe))
    with ThreadPoolExecutor(PROBES_AT_ONCE) as threads:
        yield from threads.map(lambda pair: _ask(*pair), probes)


def _examine(connector: Connector) -> tuple[list[Finding], Probe | None]:
    subject, page, findings = _subject(connector), _page(connector), []
    if connector.state == State.DRAFT:
        return [ok(subject, "A draft, so it was not probed.")], None
    if connector.status.verdict == LastTestVerdict.FAILED:
        findings.append(warning(subject, f"Its last test failed: {connector.status.test_message}", f"Test it: {page}"))
    if why := connector.status.why_failing:
        since = f"{connector.status.health_since:%F %R} UTC"
        findings.append(fault(subject, f"Failing since {since}. {why}", f"Check its server, and its address: {page}"))
    keys = [SealedKey.of(key) for key in keys_of(connector).exclude(sealed=b"")]
    shut = [key for key in keys if not opens(key, connector.slot, load_keyring())]
    if personal := sum(key.person_id is not None for key in shut):
        fix = "Their owners must enter them again, under Profile."
        findings.append(fault(subject, f"People's keys that no longer open: {personal}.", fix))
    company = next((key for key in keys if key.person_id is None and key.works and key not in shut), None)
    if connector.state == State.PAUSED:
        return [*findings, warning(subject, "Paused, so it was not probed.", f"Resume it when ready: {page}")], None
    if connector.needs_a_persons_key:
        return [*findings, ok(subject, "Live. It takes a person's own key, so it was not probed.")], None
    if connector.uses_company_key and company is None:
        message = "The company's key is missing, was refused or no longer opens."
        return [*findings, fault(subject, message, f"Have an admin enter a new one: {page}")], None
    if wait := current_wait(connector.slot, company.id if company else None):
        message = f"{asks_for_a_wait(seconds_until(wait.until))} It was not probed."
        return [*findings, warning(subject, message, "Run this again after that.")], None
    secret = open_key(company, connector.slot, load_keyring()) if company else None
    probe = Probe.of(connector, Principal.of_system(connector.organisation), secret)
    probe = probe.signed_in_with(connector, company.id if company else None)
    limits = replace(probe.endpoint.limits, listing_seconds=min(PROBE_SECONDS, settings.MAX_LISTING_SECONDS))
    return findings, replace(probe, endpoint=replace(probe.endpoint, limits=limits))


def _ask(connector: Connector, probe: Probe) -> Finding:
    try:
        probe.run()
    except AccessDenied as error:
        return fault(_subject(connector), error.message, f"Have an admin enter a new key: {_page(connector)}")
    except UpstreamError as error:
        return fault(_subject(connector), error.message, f"Check its server, and its address: {_page(connector)}")
    return ok(_subject(connector), "Live, and its server lists its tools.")


def _subject(connector: Connector) -> str:
    return f"Connector {connector.organisation.slug}/{connector.slug}"


def _page(connector: Connector) -> str:
    return f"{settings.PUBLIC_URL}{page_urls.connector(connector.slug)}?org={connector.organisation.slug}"
