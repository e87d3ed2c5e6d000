"""Makes the demo's data at its first start, and brings it up to date at each later one.

Changing an address anywhere else destroys the keys, since it may be another server. Here it is known to be the same.
"""

import secrets
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection as database

from audit.models import Event
from audit.types import EventType
from connectors.assistant.llm.actions import change_model
from connectors.demo.fakes import model as fakes_model
from connectors.demo.fakes.crm import COMPANY_KEY
from connectors.demo.seed import cast
from connectors.demo.seed.cast import operator_of
from connectors.demo.seed.state import Memory
from connectors.demo.seed.workspace import follow_google, seed_workspace
from connectors.registry.actions.connections import describe, save_connection
from connectors.registry.actions.connectors import create_connector
from connectors.registry.actions.network import allow_network
from connectors.registry.actions.states import make_live
from connectors.registry.actions.tools import switch_tools
from connectors.registry.listing.actions import run_test
from connectors.registry.listing.schedule import bring_listing_forward
from connectors.registry.models import Connection, Connector, ConnectorStatus
from connectors.toolsets.actions import create_toolset
from connectors.toolsets.rules import Label
from people.changes import changing
from people.errors import Invalid, Problem, Unavailable
from people.models import Agent, LanguageModel, Organisation
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from vault.keys import SealedKey, open_key, reject_key, store_key
from vault.models import Key
from vault.sealing import load_keyring
from vault.secret import Secret


def follow_fake(old_urls: list[str], new_url: str) -> None:
    for old_url in set(old_urls) - {new_url}:
        with all_tenants():
            left_behind = list(Connection.objects.including("organisation").filter(address__startswith=f"{old_url}/"))
        for connection in left_behind:
            by = operator_of(connection.organisation)
            with changing(by):
                move = follow_google if connection.kind == "google" else _move
                move(connection, new_url + connection.address.removeprefix(old_url), by)
                _move_documents(connection, old_url, new_url)


def _move_documents(connection: Connection, old_url: str, new_url: str) -> None:
    for connector in connection.connectors.all():
        if (url := connector.source_settings.get("document_url", "")).startswith(f"{old_url}/"):
            connector.source_settings["document_url"] = new_url + url.removeprefix(old_url)
            connector.save(update_fields=["source_settings"])


def _move(connection: Connection, address: str, by: Principal) -> None:
    keyring = load_keyring()
    held = [
        (connector, key, open_key(SealedKey.of(key), connector.slot, keyring))
        for connector in connection.connectors.all()
        for key in Key.objects.including("person").filter(connector_id=connector.pk)
        if key.sealed
    ]
    before = describe(connection)
    tested = ConnectorStatus.objects.filter(connector__connection=connection, tested_endpoint=connection.fingerprint)
    connection.address = address
    save_connection(connection, before, by=by)
    tested.update(tested_endpoint=connection.fingerprint)
    for connector, key, secret in held:
        connector.connection = connection
        moved = store_key(connector.slot, key.person, secret, by=by)
        if not key.works:
            reject_key(moved.pk, connector.slot, by=by)


def connect(memory: Memory, fake_url: str) -> None:
    """A model whose address somebody has changed in the console is left alone."""
    with all_tenants():
        samples = LanguageModel.objects.including("organisation").filter(organisation__slug__in=cast.PEOPLE)
        ours = list(samples.filter(name=cast.MODEL, base_url__in=["", *memory.model_urls]))
    address, _, name = (settings.DEMO_MODEL or f"{fake_url}{fakes_model.PATH}#{fakes_model.NAME}").partition("#")
    key = Secret(settings.DEMO_MODEL_KEY if settings.DEMO_MODEL else "")
    for model in ours:
        by = cast.operator_of(model.organisation)
        try:
            with changing(by):
                if settings.DEMO_MODEL and (host := urlsplit(address).hostname):
                    allow_network(host, by=by)
                connected = change_model(model, by=by, base_url=address, model=name, key=key, remove_key=True)
                if connected.base_url not in memory.model_urls:
                    memory.model_urls.append(connected.base_url)
                    memory.save()
        except (Problem, ValueError) as error:
            raise Invalid(f"PATCHBAY_DEMO_MODEL cannot be used: {error}") from None


CRM_SLUG = "acme-crm"
HELD_TOOLS = ["search_leads", "get_report", "update_lead"]


def set_up(memory: Memory, fake_url: str) -> dict[str, Any]:
    """Each step is all or nothing and is skipped once done, so a start that was cut short is finished by the next."""
    if not Organisation.objects.exists():
        memory.password = ""
        memory.save()
        cast.seed_people()
    if not memory.password:
        memory.password = "-".join(secrets.token_hex(3) for _ in range(3))
        cast.set_password(memory.password)

    memory.fake_urls.append(fake_url)
    memory.save()
    follow_fake(memory.fake_urls, fake_url)
    memory.fake_urls = [fake_url]
    memory.save()
    connect(memory, fake_url)

    acme = Organisation.objects.filter(slug="acme").first()
    # The audit log, not the connector: one that somebody deleted must stay deleted.
    if acme and not Event.objects.of(acme.pk).filter(type=EventType.TOOLSET_CHANGED).exists():
        with tenant_scope(acme.pk):
            _seed_crm(fake_url, cast.operator_of(acme))
    if acme:
        with tenant_scope(acme.pk):
            seed_workspace(fake_url, cast.operator_of(acme))
    return {"fake_url": fake_url, "password": memory.password, "organisations": cast.issue_tokens()}


def _seed_crm(fake_url: str, by: Principal) -> None:
    connector = Connector.objects.filter(slug=CRM_SLUG).first() or create_connector(
        by=by,
        name="Acme CRM",
        address=f"{fake_url}/mcp",
        header="x-api-key",
        key_format="raw",
        company_key=Secret(COMPANY_KEY),
        acting_for=True,
    )
    outcome = run_test(connector, by=by)
    if not outcome.ok:
        raise Unavailable(f"The fake CRM failed its test: {outcome.message}")
    with changing(by):
        switch_tools(connector, dict.fromkeys(HELD_TOOLS, True), by=by)
        make_live(connector, by=by)
        agents = list(Agent.objects.filter(slug__in=cast.AGENTS["acme"]))
        contents: dict[str, Any] = {"tools": HELD_TOOLS, "resources": True, "prompts": True}
        create_toolset(connector, by=by, name="Sales", label=Label.CONFIDENTIAL, agents=agents, **contents)


def list_the_fake_soon(fake_url: str) -> None:
    """So that a newcomer sees drift caught at once. Only the due time moves: the worker lists as on any day."""
    try:
        with all_tenants():
            found = list(
                Connector.objects.including("organisation").filter(connection__address__startswith=f"{fake_url}/")
            )
        for connector in found:
            bring_listing_forward(connector.pk, by=operator_of(connector.organisation))
    finally:
        database.close()
