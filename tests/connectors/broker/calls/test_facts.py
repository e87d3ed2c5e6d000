"""A change reloads only the facts that it touched, once, and what is kept is what a fresh load would give."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from audit.ids import new_id
from connectors.broker.gate import snapshot as module
from connectors.broker.gate.parts import Parts, Shelf
from connectors.broker.gate.snapshot import Snapshot, find_run, snapshot
from connectors.registry.models import ConnectorStatus, Tool
from connectors.toolsets.models import Toolset
from people.models import Membership, Revision, Team
from tests.support.connectors import add_connector

# What is done, and the connectors whose tools must then be loaded again.
CHANGES = {
    "token": (lambda it: it.api(it.ben), set()),
    "person": (lambda it: it.add_person("New", teams=[it.sales]), set()),
    "invitation": (lambda it: it.session(it.ada).post("/api/people", json={"email": it.email_of("new")}), set()),
    "own key": (lambda it: it.session(it.alice).put("/api/me/connector-keys/desk", json={"key": "key-alice"}), set()),
    "tool": (lambda it: it.api(it.ada).patch("/api/connectors/desk/tools/search", json={"on": False}), {"desk"}),
    "connector": (lambda it: it.api(it.ada).post("/api/connectors/desk/pause"), {"desk"}),
}


def reloaded(before, after):
    kept = set(map(id, before.agent.tools))
    return {tool.connector.slug for tool in after.agent.tools if id(tool) not in kept}


def from_scratch(tenant, run_id):
    with tenant.scope():
        revision = Revision.objects.get(pk=tenant.organisation.pk)
        return Snapshot(revision, Parts(Shelf(), revision)).run(run_id)


def test_a_change_reloads_only_what_it_touched(acme, fake, run):
    add_connector(acme, fake.url, name="Desk", key_mode="both")
    for name, (change, expected) in CHANGES.items():
        before = find_run(run.id)
        assert not getattr(change(acme), "is_error", False), name
        after = find_run(run.id)
        assert after == from_scratch(acme, run.id), name
        assert reloaded(before, after) <= expected, name


def test_a_row_that_goes_with_a_deleted_one_is_gone_from_the_facts(acme, run):
    with acme.scope():
        Membership.objects.create(person=acme.alice, team=acme.support)
    assert acme.support.pk in find_run(run.id).person.team_ids
    with acme.scope():
        Team.objects.filter(pk=acme.support.pk).delete()
    assert acme.support.pk not in find_run(run.id).person.team_ids
    with acme.scope():
        Toolset.objects.all().delete()
    assert not find_run(run.id).agent.tools


@pytest.mark.parametrize("how", ["unnamed", "no trail", "long ago"])
def test_a_change_that_the_trail_does_not_explain_reloads_everything(acme, run, how):
    before, ours = find_run(run.id), [acme.organisation.pk]
    if how == "unnamed":
        Revision.advance(ours)
    elif how == "no trail":
        Revision.objects.filter(pk__in=ours).update(value=new_id())
    for _ in range(40 if how == "long ago" else 1):
        Revision.advance(ours, ["people_token"])
    assert reloaded(before, find_run(run.id)) == {"acme-crm"}


def test_a_part_that_read_an_untracked_table_lasts_one_revision(acme):
    shelf = Shelf()

    def load():
        parts = Parts(shelf, Revision.objects.get(pk=acme.organisation.pk))
        return [parts.one(it, "", lambda it=it: list(it.objects.all())) for it in (Tool, ConnectorStatus)]

    with acme.scope():
        before = load()
        Revision.advance([acme.organisation.pk], ["people_token"])
        assert [old is new for old, new in zip(before, load(), strict=True)] == [True, False]


def test_what_a_change_that_was_rolled_back_saw_is_not_kept(acme, run):
    with acme.scope():
        Revision.advance([acme.organisation.pk])
        with transaction.atomic():
            facts = snapshot()
            Tool.objects.update(on=False)
            assert not any(tool.on for tool in facts.run(run.id).agent.tools)
            transaction.set_rollback(True)
    acme.api(acme.ben)
    assert all(tool.on for tool in find_run(run.id).agent.tools)


def test_threads_that_arrive_together_share_one_load(acme, run, monkeypatch):
    together, loads, load = threading.Barrier(4), [], module._load_tools
    monkeypatch.setattr(module, "_load_tools", lambda *args: loads.append(1) or load(*args))
    Revision.advance([acme.organisation.pk])

    def find(_):
        together.wait(30)
        try:
            return find_run(run.id)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert len({id(found.agent) for found in threads.map(find, range(4))}) == len(loads) == 1
