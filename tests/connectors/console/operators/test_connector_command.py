import json

from tests.connectors.console.operators.commands import patchbay
from tests.fakes.mcp import tool
from tests.support.connectors import add_connector
from tests.support.factories import PersonFactory


def connector(person, *arguments):
    return patchbay("connector", *arguments, "--as", f" {person.email.upper()} ")


def test_each_person_sees_and_does_what_they_may(acme, globex, crm, fake):
    assert connector(acme.sam, "list") == (0, "acme-crm  live  working  company  Acme CRM\n")
    assert json.loads(connector(acme.ada, "show", "Acme-CRM", "--json")[1])["address"] == fake.url
    assert "search  read" in connector(acme.ada, "show", "acme-crm")[1]
    assert fake.url not in connector(acme.sam, "show", "acme-crm")[1]
    assert connector(acme.sam, "test", "acme-crm")[0] == 2
    assert connector(globex.gus, "show", "acme-crm") == (2, "There is no such connector.")


def test_those_who_manage_a_connector_see_its_use_settings_and_toolsets(acme, fake):
    add_connector(acme, fake.url, tools=["search"], hourly_limit=1, extra_headers={"X-Second": "marker-key-2"})
    assert connector(acme.ada, "list")[1].endswith("Acme CRM  tools in use: 1  agents: 1  people with a key: 0\n")
    shown = json.loads(connector(acme.ada, "show", "acme-crm", "--json")[1])
    assert (shown["settings"]["hourly_limit"], shown["settings"]["extra_headers"]) == (1, ["X-Second"])
    assert [(it["name"], it["tools"], it["agents"]) for it in shown["toolsets"]] == [
        ("All", ["search"], [acme.agent.slug])
    ]
    said = " ".join(connector(acme.ada, "show", "acme-crm")[1].split())
    assert ("hourly_limit 1 " in said, "Toolsets: name All" in said, "marker-key-2" in said) == (True, True, False)


def test_a_refresh_is_recorded_and_a_servers_text_cannot_drive_the_terminal(acme, crm, fake):
    fake.tools += [tool("newcomer"), tool("wipe\x1b[2J\x9b")]
    status, said = connector(acme.ada, "refresh", "acme-crm")
    assert (status, "newcomer" in said, "wipe" in said) == (0, True, True)
    assert said.replace("\n", "").isprintable()
    assert [event.actor for event in acme.events("connector_tested", door="cli")] == [acme.ada.email]


def test_a_failed_test_exits_with_one(acme, crm, fake):
    fake.key = "another"
    status, said = connector(acme.ada, "test", "acme-crm", "--json")
    assert (status, json.loads(said.splitlines()[0])["ok"]) == (1, False)


def test_naming_a_person_does_not_unseal_their_key(acme, fake):
    add_connector(acme, fake.url, key="key-alice", key_mode="each_person")
    before = len(fake.requests)
    assert connector(acme.ada, "test", "acme-crm")[0] == 2
    assert len(fake.requests) == before


def test_someone_in_two_organisations_must_choose(acme, globex):
    with globex.scope():
        PersonFactory(user=acme.ada.user)
    status, said = connector(acme.ada, "list")
    assert (status, globex.organisation.slug in said) == (2, True)
    assert connector(acme.ada, "list", "--organisation", globex.organisation.slug)[0] == 0
