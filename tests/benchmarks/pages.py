"""The console's list pages in a large organisation, as its admin sees them through a real web process."""

import json
import random
import statistics
import tempfile
import time

from tests.benchmarks.record import EVENTS, ROOT, fill
from tests.benchmarks.report import Figure, table
from tests.support.processes import Site

CONNECTORS, TOOLS_EACH, MOST_TOOLS, PEOPLE, TEAMS, AGENTS = 200, 20, 500, 5000, 50, 100
PAGES = [
    "/",
    "/connectors",
    "/connectors?q=system+19",
    "/connectors/system-0",
    "/connectors/system-0/tools",
    "/connectors/system-0/toolsets",
    "/connectors/system-1/keys",
    "/connectors/system-0/history",
    "/connectors/acme-crm/reach",
    "/connections",
    "/agents",
    "/agents/sales-assistant",
    "/people",
    "/people?q=person+4999",
    "/teams",
    "/tokens",
    "/approvals",
    "/inbox",
    "/profile/connections",
    "/audit",
    "/audit?person=person7@acme.example&outcome=refused",
    "/audit?connector=system-7&tool=none",
]


def enlarge():
    """Runs inside the demo's site, and grows Acme with sample rows."""
    from people.models import Organisation
    from people.scope import tenant_scope

    organisation = Organisation.objects.get(slug="acme")
    with tenant_scope(organisation.pk):
        people, agents = _add_people_and_agents()
        connectors = [_add_connector(number, people, agents) for number in range(CONNECTORS)]
    emails, slugs = [person.email for person in people], [agent.slug for agent in agents]
    fill(organisation.pk, EVENTS, people=emails, agents=slugs, connectors=[connector.slug for connector in connectors])


def _add_people_and_agents():
    from people.models import Agent, Delegation, Membership, Person, Team, User

    teams = Team.objects.bulk_create(Team(name=f"Team {number}") for number in range(TEAMS))
    users = User.objects.bulk_create(User(email=f"person{number}@acme.example") for number in range(PEOPLE))
    people = Person.objects.bulk_create(
        Person(user=user, email=user.email, name=f"Person {number}") for number, user in enumerate(users)
    )
    Membership.objects.bulk_create(Membership(person=it, team=teams[at % TEAMS]) for at, it in enumerate(people))
    agents = Agent.objects.bulk_create(
        Agent(name=f"Agent {number}", slug=f"agent-{number}", team=teams[number % TEAMS], open_to_anyone=False)
        for number in range(AGENTS)
    )
    Delegation.objects.bulk_create(Delegation(agent=agent, team=agent.team) for agent in agents)
    return people, agents


def _add_connector(number, people, agents):
    """The first has the most tools that one may. Every other one wants people's keys, and the second has them all."""
    from connectors.registry.models import Connection, Connector, Tool
    from connectors.registry.tools.definitions import Definition
    from connectors.registry.tools.truncation import STANDARD_CAPS, serve
    from connectors.toolsets.models import Toolset
    from vault.models import Key

    own_keys = number % 2
    # Nothing dials these, since no worker runs.
    connection = Connection.objects.create(
        address="http://127.0.0.1:1/mcp", key_format="bearer" if own_keys else "none"
    )
    connector = Connector.objects.create(
        connection=connection,
        name=f"System {number}",
        slug=f"system-{number}",
        state="live",
        key_mode="each_person" if own_keys else "company",
    )
    definitions = (
        Definition(f"tool_{at}", description="Looks up sample records. " * 8, annotations={"readOnlyHint": True})
        for at in range(TOOLS_EACH if number else MOST_TOOLS)
    )
    tools = Tool.objects.bulk_create(
        Tool(
            connector=connector,
            name=definition.name,
            definition=json.dumps(definition.to_json()),
            digest=definition.digest,
            served=json.dumps(serve(definition, STANDARD_CAPS).to_json()),
            kind="read",
            risk="low",
            on=True,
        )
        for definition in definitions
    )
    chance = random.Random(number)
    toolset = Toolset.objects.create(connector=connector, name="All", label="internal")
    toolset.tools.set(tools)
    toolset.agents.set(chance.sample(agents, 3))
    if own_keys:
        owners = people if number == 1 else chance.sample(people, 200)
        Key.objects.bulk_create(Key(connector_id=connector.pk, person=owner, sealed=b"sample") for owner in owners)
    return connector


def _median_ms(browser, path):
    def once():
        started = time.perf_counter()
        reply = browser.get(path, follow_redirects=True)
        assert reply.status_code == 200, f"{path} answered {reply.status_code}"
        return (time.perf_counter() - started) * 1000

    return statistics.median(once() for _ in range(5))


def main():
    with tempfile.TemporaryDirectory() as folder, Site(folder, PYTHONPATH=str(ROOT)) as site:
        site.demo().stop()
        filling = site.launch("shell", "-c", "from tests.benchmarks.pages import enlarge; enlarge()")
        assert filling.popen.wait() == 0, filling.output
        browser = site.web().session("ada")
        measured = {path: _median_ms(browser, path) for path in PAGES}
    table([f"{CONNECTORS} connectors, {PEOPLE:,} people, {EVENTS:,} events", "ms"], measured.items())
    return [Figure("Pages: the slowest, ms", max(measured.values()), at_most=200)]
