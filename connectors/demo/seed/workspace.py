"""The demo's Google Workspace: the fake behind it, Acme's connector, and an agent that holds its tools."""

from collections.abc import Mapping
from typing import Any

from audit.models import Event
from connectors.demo.fakes.asgi import App, Receive, Send
from connectors.demo.fakes.google.app import FakeGoogle
from connectors.demo.fakes.google.sign_in import CLIENT_ID, CLIENT_SECRET
from connectors.demo.seed import cast
from connectors.demo.seed.state import Memory
from connectors.registry.actions.connectors import change_connector, create_connector
from connectors.registry.actions.states import make_live
from connectors.registry.google.presets import apply_preset
from connectors.registry.listing.actions import run_test
from connectors.registry.models import Connection, Connector
from connectors.toolsets.actions import create_toolset
from connectors.upstream.google.classify import Preset
from connectors.upstream.google.scopes import SERVICES
from people.changes import changing
from people.errors import Unavailable
from people.principal import Principal
from vault.secret import Secret

PATH = "/google"
SLUG, AGENT = "google-workspace", "office-assistant"
NOTE = "This is a sample Google. Alice has two accounts there and Ben has one, and none has a password."


def with_fake_google(beside: App, memory: Memory) -> App:
    """Sign-ins outlast a restart. Its files and mail start afresh."""
    fake = FakeGoogle()
    fake.sign_in.refresh_tokens, fake.sign_in.on_change = memory.google_grants, memory.save

    async def app(scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        if scope.get("path", "").startswith(f"{PATH}/"):
            await fake({**scope, "root_path": PATH}, receive, send)
        else:
            await beside(scope, receive, send)

    return app


def seed_workspace(fake_url: str, by: Principal) -> None:
    # The audit log, not the connector: one that somebody deleted must stay deleted.
    if Event.objects.of(by.organisation.pk).filter(connector=SLUG, data__change__in=["state", "deleted"]).exists():
        return
    connector = Connector.objects.filter(slug=SLUG).first() or create_connector(
        by=by,
        name="Google Workspace",
        kind="google",
        address=fake_url + PATH,
        key_format="oauth",
        oauth_client=_client(),
        writable=list(SERVICES),
        escape_hatch=True,
        note_for_people=NOTE,
    )
    outcome = run_test(connector, by=by)
    if not outcome.ok:
        raise Unavailable(f"The fake Google failed its test: {outcome.message}")
    with changing(by):
        tools, agent = apply_preset(connector, Preset.EVERYTHING, by=by), cast.add_agent("Office assistant", by)
        make_live(connector, by=by)
        create_toolset(connector, by=by, name="Office", tools=tools, agents=[agent])


def follow_google(connection: Connection, address: str, by: Principal) -> None:
    """A grant names its service's address, so people connect again."""
    for connector in connection.connectors.all():
        change_connector(connector, by=by, address=address, oauth_client=_client())


def _client() -> dict[str, object]:
    return {"client_id": CLIENT_ID, "client_secret": Secret(CLIENT_SECRET)}
