"""One organisation with a row of everything that an address can name. Ada, its admin, owns all that has an owner."""

from datetime import time

from django.apps import apps

from audit import chain, checkpoints
from audit.ids import new_id
from audit.models import Event
from connectors.assistant.chats import actions as chats
from connectors.assistant.triggers import schedules
from connectors.broker.models import Conversation, Rule, StandingApproval
from connectors.clients.models import Consent
from connectors.console.destinations.models import Destination
from connectors.registry.actions.network import allow_network
from people import notices
from people.actions import invitations
from people.models import AccessRequest, Grant, LanguageModel, Notice, Organisation, Revision, TenantModel
from people.principal import Principal
from tests.fakes.mcp import tool
from tests.support import sso
from tests.support.agents import decide, open_run, waiting
from tests.support.cast import let_outcomes_land
from tests.support.connectors import add_connector
from tests.support.door import door_for
from tests.support.factories import make_token
from tests.support.oauth import OAuthClient
from tests.support.webhooks import Sender, collect

TENANT_MODELS = [model for model in apps.get_models() if issubclass(model, TenantModel)]


def sample_tools():
    return [tool("lookup"), tool("amend", "write")]


def _asked_and_repeated(acme):
    """No process is given the turn, so that nothing changes while the routes are walked."""
    LanguageModel.objects.update(base_url="http://127.0.0.1:9/v1")
    by = acme.principal(acme.ada)
    plan = {"name": "Sample", "question": "Hello", "rhythm": "daily", "weekday": 0, "at": time(9), "time_zone": "UTC"}
    schedule = schedules.add_repeat(acme.agent, by=by, **plan)
    chat = schedules.run_now(schedule, by=by)
    chats.stop(chat, by=by)
    return chat, schedule


def furnish(acme, url):
    """The names that stand in braces in the route table. `url` is a server with `sample_tools`."""
    unique, ada = new_id()[-8:].lower(), acme.session(acme.ada)
    with acme.scope():
        acme.agent.slug = acme.agent.name = f"agent-{unique}"
        acme.sales.name = f"Team {unique}"
        acme.agent.save()
        acme.sales.save()
        acme.agent.hands_on_to.add(acme.agent)
    connector = add_connector(acme, url, name=f"CRM {unique}", key_mode="both")
    ada.put(f"/api/me/connector-keys/{connector.slug}", json={"key": "key-ada"}).raise_for_status()
    run = open_run(acme.api(acme.ada), acme.agent.slug)
    ada.patch("/api/organisation", json={"keep_arguments_days": 30}).raise_for_status()
    call, undecided = (waiting(run.call("amend", connector=connector.slug)) for _ in range(2))
    decide(ada, call, standing_hours=1).raise_for_status()
    assert run.read(call, wait=30)["status"] == "ok"
    client = OAuthClient(acme)
    client.sign_in(acme.ada)
    door_for(acme, acme.ada).call(f"{connector.slug}__lookup")
    destination = {"name": f"Logs {unique}", "kind": "otlp", "address": f"{url}/logs", "sends": ["alerts"]}
    ada.post("/api/destinations", json=destination).raise_for_status()
    sender = Sender(acme, ada)
    sender.send().raise_for_status()
    delivery = collect(acme.token_client("agent", agent=acme.agent))["delivery"]
    with acme.scope():
        chat, schedule = _asked_and_repeated(acme)
        notices.notify([acme.ada], "sample", "A notice")
        allow_network("127.0.0.1", by=Principal.of_operator(acme.organisation, "operator@sample.example", "cli"))
        invited = invitations.invite(f"new-{unique}@sample.example", by=acme.principal(acme.ada))
        rows = {
            "access_request": AccessRequest.objects.create(
                person=acme.ada, agent=acme.agent, tool="none", reason="Why"
            ),
            "chat": chat,
            **sso.sample_rows(acme),
            "client_chat": Conversation.objects.get(runs__reader="client"),
            "connection": connector.connection,
            "connector_id": connector,
            "consent": Consent.objects.get(),
            "delegation": acme.delegation,
            "destination": Destination.objects.get(),
            "event": acme.events("connector_called")[0],
            "front_end": make_token("vouch", agents=[acme.agent])[0],
            "grant": Grant.objects.get(),
            "invitation": invited.sent[0].invitation,
            "model": acme.agent.model,
            "notice": Notice.objects.get(kind="sample"),
            "person": acme.ben,
            "rule": Rule.objects.create(name=f"Rule {unique}", when="false", effect="deny", enabled=False),
            "schedule": schedule,
            "standing": StandingApproval.objects.get(),
            "team": acme.sales,
            "token": make_token("person", person=acme.ada)[0],
            "tool_id": connector.tools.get(name="amend"),
            "toolset": connector.toolset,
        }
    chain.catch_up(acme.organisation.pk)
    checkpoints.make_checkpoint(acme.organisation.pk)
    return {
        **{name: row.pk for name, row in rows.items()},
        "agent": acme.agent.slug,
        "approval": undecided["approval"]["id"],
        "call": call["id"],
        "client": client.id,
        "connector": connector.slug,
        "delivery": delivery["id"],
        "email": acme.ben.email,
        "organisation": acme.organisation.slug,
        "run": run.id,
        "team_name": acme.sales.name,
        "tool": "amend",
        "webhook": sender.id,
    }


def everything_in(tenant):
    """Every row of the organisation, by model."""
    let_outcomes_land()
    pk = tenant.organisation.pk
    with tenant.scope():
        tables = [model.objects.all() for model in TENANT_MODELS]
        tables += [Event.objects.of(pk), Organisation.objects.filter(pk=pk), Revision.objects.filter(pk=pk)]
        found = {rows.model._meta.label: list(rows.order_by("pk").values()) for rows in tables}
    for token in found["people.Token"]:
        del token["last_used_at"]  # Showing a token is a use of it, even where it is refused.
    return found
