"""However large a change, no transaction of it is long. Length is counted in statements and rows, never in time."""

from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import pytest
import yaml
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from audit import pacing, rows
from audit.ids import new_id
from connectors.broker.calls import expiry
from connectors.broker.models import Call, Conversation, Message, Run, Status
from connectors.console.setup_files import file
from people import deletion
from people.actions import organisations
from people.models import Agent, Invitation, Organisation, Person, Team, User
from people.scim.models import ScimUser
from people.scim.tokens import create_token
from tests.connectors.console.operators.commands import patchbay
from tests.guarantees.world import everything_in

MANY, BATCH = 60, 10


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(pacing, "BATCH", BATCH)
    monkeypatch.setattr(deletion, "_READ_AHEAD", 25)


@contextmanager
def longest_transaction():
    """In any thread: the most `statements`, and the most rows deleted or updated in each table."""
    longest, under_way, execute, commit = Counter(), {}, CursorWrapper._execute, BaseDatabaseWrapper.commit

    def counted(cursor, sql, *rest):
        result = execute(cursor, sql, *rest)
        if cursor.db.in_atomic_block:
            tally = under_way.setdefault(cursor.db, Counter())
            tally["statements"] += "SAVEPOINT" not in sql
            if sql.startswith(('DELETE FROM "', 'UPDATE "')):
                tally[sql.split('"')[1]] += cursor.cursor.rowcount
        return result

    def ended(database):
        longest.__ior__(under_way.pop(database, Counter()))
        commit(database)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CursorWrapper, "_execute", counted)
        # In one round trip, PostgreSQL would count the rows of only one of them.
        patch.setattr(deletion, "execute", lambda *statements: [rows.execute(it) for it in statements])
        patch.setattr(BaseDatabaseWrapper, "commit", ended)
        yield longest


def add_runs(tenant, number=MANY, **call):
    """Open runs of Alice's, each with a call."""
    now, shared = timezone.now(), {"agent": tenant.agent, "person": tenant.alice, "origin": "ask"}
    with tenant.scope():
        shared |= {"conversation": Conversation.objects.create(), "expires_at": now + timedelta(hours=1)}
        runs = Run.objects.bulk_create(Run(token_hash=new_id(), **shared) for _ in range(number))
        call = {"status": Status.OK, "about": {}, "created_at": now, **call}
        Call.objects.bulk_create(Call(run_id=run.pk, **call) for run in runs)


def test_inviting_many_again_takes_no_more_statements_than_inviting_two(acme):
    ada, counts = acme.session(acme.ada), []
    for number in (2, MANY):
        given = {"emails": [f"p{number}-{it}@sample.example" for it in range(number)], "teams": ["Sales", "Support"]}
        with longest_transaction() as longest:
            for _ in range(2):
                sent = ada.post("/api/invitations", json=given).raise_for_status().json()["results"]
        counts.append(longest["statements"])
    assert counts[0] == counts[1]
    assert [one["teams"] for one in sent] == [["Sales", "Support"]] * MANY
    events = acme.events("invitation_changed", person=sent[-1]["email"])
    assert [it.data["change"] for it in events] == ["created", "replaced", "created"]
    assert events[1].data["before"]["teams"] == events[2].data["after"]["teams"] == ["Sales", "Support"]
    assert acme.client().get(sent[-1]["link"], follow_redirects=True).status_code == 200
    with acme.scope():
        assert Invitation.objects.count() == MANY + 2


def test_a_directory_fills_and_empties_a_group_in_a_few_statements(acme):
    with acme.scope():
        users = User.objects.bulk_create(User(email=acme.email_of(f"p{it}")) for it in range(MANY))
        people = Person.objects.bulk_create(Person(user=user, email=user.email) for user in users)
        listed = ScimUser.objects.bulk_create(ScimUser(person=it, user_name=it.email, document={}) for it in people)
    directory = acme.client(create_token("Directory", by=acme.principal(acme.ada)).text)
    group = {"schemas": ["urn:ietf:params:scim:schemas:core:2.0:Group"], "displayName": "Support"}
    for members in (listed, listed[:1]):
        given = {**group, "members": [{"value": it.pk} for it in members]}
        with longest_transaction() as longest:
            directory.put(f"/scim/v2/Groups/{acme.support.pk}", json=given).raise_for_status()
        assert 0 < longest["statements"] < 25
        with acme.scope():
            assert set(acme.support.people.all()) == {it.person for it in members}


def test_an_agents_runs_go_in_batches_and_only_while_the_deleter_may(acme, monkeypatch):
    add_runs(acme)
    max, batches = acme.session(acme.max), pacing.batches

    def losing_the_grant(*given):
        for batch in batches(*given):
            yield batch
            acme.max.grants.all().delete()

    with monkeypatch.context() as patch:
        patch.setattr(deletion, "pacing", SimpleNamespace(BATCH=BATCH, batches=losing_the_grant))
        assert max.delete("/api/agents/sales-assistant").status_code == 403
    with acme.scope():
        assert (Run.objects.count(), Agent.objects.get().active) == (MANY - BATCH, False)
    with longest_transaction() as longest:
        acme.session(acme.ada).delete("/api/agents/sales-assistant").raise_for_status()
    assert longest["broker_run"] == BATCH
    with acme.scope():
        assert not Run.objects.exists()


def test_a_leavers_runs_end_in_batches(acme):
    add_runs(acme)
    with longest_transaction() as longest:
        acme.session(acme.ada).delete(f"/api/people/{acme.alice.pk}").raise_for_status()
    assert longest["broker_run"] == BATCH
    with acme.scope():
        assert Person.objects.get(pk=acme.alice.pk).cleared_at
    assert len({it.run for it in acme.events("run_ended", person=acme.alice.email, agent="sales-assistant")}) == MANY


def test_a_purge_stops_the_agents_and_then_deletes_in_batches(acme, globex, monkeypatch):
    add_runs(acme)
    theirs = everything_in(globex)
    with monkeypatch.context() as patch:
        patch.setattr(organisations, "delete_in_batches", lambda table: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            patchbay("purge", acme.organisation.slug, "--yes")
    with acme.scope():
        assert not Agent.objects.get().active
    with longest_transaction() as longest:
        assert patchbay("purge", acme.organisation.slug, "--yes")[0] == 0
    assert longest["broker_run"] == longest["broker_call"] == BATCH
    assert not Organisation.objects.filter(pk=acme.organisation.pk).exists()
    assert everything_in(globex) == theirs


def test_the_sweep_takes_no_lock_for_calls_that_go_on_waiting(acme, monkeypatch):
    locked, changing = [], expiry.changing
    monkeypatch.setattr(expiry, "changing", lambda by: locked.append(by.organisation) or changing(by))
    about = {"connector": "gone", "connector_id": "gone", "tool": "gone", "key_kind": "company"}
    add_runs(acme, 3, status=Status.WAITING, deadline=timezone.now() + timedelta(hours=1), about=about)
    try:
        with acme.scope():
            expiry._settle_what_is_due(acme.principal(acme.ada))
        assert not locked
    finally:
        with acme.scope():
            Call.objects.all().delete()


def test_an_export_is_of_one_moment_and_holds_nobody_up(acme, monkeypatch):
    ada, describe = acme.session(acme.ada), file._describe

    def describe_during_a_change(job):
        assert Team.objects.count() == 2
        ada.post("/api/teams", json={"name": "Later"}).raise_for_status()
        return describe(job)

    monkeypatch.setattr(file, "_describe", describe_during_a_change)
    exported = yaml.safe_load(patchbay("export", acme.organisation.slug)[1])
    assert [team["name"] for team in exported["teams"]] == ["Sales", "Support"]


@pytest.fixture
def apply_while(acme, monkeypatch, tmp_path):
    """Applies a file with a new team. Each time that it has made its changes, `meanwhile` is called."""

    def apply(meanwhile):
        last_step, path = file._deal_with_the_unnamed, tmp_path / "acme.yaml"
        monkeypatch.setattr(file, "_deal_with_the_unnamed", lambda *given: (last_step(*given), meanwhile()))
        path.write_text(yaml.safe_dump({"teams": [{"name": "New", "people": [acme.ben.email]}]}))
        return patchbay("apply", path, "--organisation", acme.organisation.slug)

    return apply


def test_another_organisation_writes_while_a_file_is_applied(acme, globex, apply_while):
    gus, statuses = globex.session(globex.gus), []
    assert apply_while(lambda: statuses.append(gus.post("/api/teams", json={"name": "New"}).status_code))[0] == 0
    assert statuses == [201]
    assert [it.data["after"]["people"] for it in acme.events("team_changed")] == [[acme.ben.email]]


# On PostgreSQL the organisation's own changes wait for the file.
if connection.vendor == "sqlite":

    def test_a_file_is_judged_again_if_what_it_read_has_changed(acme, apply_while):
        ada = acme.session(acme.ada)
        status, said = apply_while(lambda: ada.delete(f"/api/people/{acme.ben.pk}").raise_for_status())
        assert status
        assert "There is no person" in said
        assert not acme.events("team_changed")

    def test_a_file_that_is_always_overtaken_is_applied_under_the_lock(acme, apply_while):
        ada, names = acme.session(acme.ada), ["One", "Two", "Three"]
        assert apply_while(lambda: names and ada.post("/api/teams", json={"name": names.pop()}))[0] == 0
        assert [it.data["team"] for it in acme.events("team_changed")] == ["Three", "Two", "One", "New"]

    def test_a_query_by_id_does_not_read_through_all_of_an_organisations_rows(acme):
        with acme.scope():
            for found in (Call.objects.filter(pk__in=map(str, range(200))), Call.objects.filter(run_id__in="abc")):
                assert "organisation_id=?" not in found.explain()
            assert "organisation_id=?" in Call.objects.explain()


def test_a_message_that_is_renewed_during_the_sweep_stays(acme, monkeypatch):
    batches, now = pacing.batches, timezone.now()

    def renew_first(ids, *rest):
        Message.objects.filter(pk__in=ids, key="renewed").update(expires_at=now + timedelta(days=1))
        return batches(ids, *rest)

    with acme.scope():
        Message.objects.bulk_create(Message(key=key, sealed=b"", expires_at=now) for key in ("renewed", "lapsed"))
        monkeypatch.setattr(pacing, "batches", renew_first)
        expiry.sweep()
        assert [message.key for message in Message.objects.all()] == ["renewed"]
