from datetime import timedelta

import pytest
import time_machine
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from audit import chain, retention, verifier, writer
from audit.types import EventType
from connectors.console import tasks
from tests.audit.recording import AGENT, audit, put_back, tamper, write


@pytest.fixture
def old(acme, monkeypatch):
    """The ids of ten events from 40 days ago. Two recent ones follow them."""
    monkeypatch.setattr(retention, "BATCH", 4)
    then = timezone.now() - timedelta(days=40)
    events = [{**writer.event(EventType.CALLED, acme.organisation.pk, AGENT), "at": then} for _ in range(10)]
    with transaction.atomic():
        writer.write(events)
    write(acme, 2)
    chain.catch_up(acme.organisation.pk)
    return [event["id"] for event in events]


def keep_for(acme, days, person=None):
    return acme.api(person or acme.ada).patch("/api/audit/chain", json={"retention_days": days})


def left(acme):
    return len(acme.events(EventType.CALLED))


def test_retention_removes_old_events_and_the_chain_still_verifies(acme, old, tmp_path):
    file = tmp_path / "checkpoints.jsonl"
    file.write_text(audit("checkpoint", acme)[1])
    for days, remaining in [(None, 12), (41, 12), (30, 2), (30, 2)]:
        assert keep_for(acme, days).json()["retention_days"] == days
        tasks.apply_retention()
        assert left(acme) == remaining
    assert [event.data["after"]["retention_days"] for event in acme.events(EventType.RETENTION_CHANGED)] == [41, 30]
    assert len(acme.events(EventType.RETENTION_APPLIED)) == 1
    chain.catch_up(acme.organisation.pk)
    printed = audit("verify", acme, "--checkpoints", file)[1]
    assert "OK, 5 events verified, 10 removed by retention, 1 of the file's checkpoints matched." in printed

    assert retention.apply_retention(acme.organisation.pk, timezone.now() + timedelta(days=32)) == 5
    assert audit("verify", acme, "--checkpoints", file)[0]


def test_only_an_admin_sets_it_and_not_below_the_floor(acme):
    auditor = acme.add_person("Aud", auditor=True)
    assert [keep_for(acme, 90, person).status_code for person in (auditor, acme.max)] == [403, 403]
    assert [keep_for(acme, days).status_code for days in (0, 29, 10**30, "long")] == [400] * 4
    assert acme.api(auditor).get("/api/audit/chain").json()["retention_days"] is None
    assert acme.api(acme.max).get("/api/audit/chain").status_code == 403


def test_verify_is_not_misled_by_retention_running_meanwhile(acme, old, monkeypatch):
    keep_for(acme, 30)
    read = verifier.linked_events
    monkeypatch.setattr(verifier, "linked_events", lambda *span: tasks.apply_retention() or read(*span))
    assert "OK, 2 events verified" in audit("verify", acme)[1]


def test_a_deletion_cannot_be_passed_off_as_retention(acme, old):
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE audit_chain SET removed_number = 1,"
            " removed_hash = (SELECT hash FROM audit_link WHERE event_id = %s) WHERE organisation_id = %s",
            [old[0], acme.organisation.pk],
        )
        cursor.execute("DELETE FROM audit_event WHERE id = %s", old[:1])
        cursor.execute("DELETE FROM audit_link WHERE event_id = %s", old[:1])
    passed, printed = audit("verify", acme)
    assert (passed, "row 1: is missing" in printed) == (False, True)


def test_a_setting_made_in_the_database_removes_nothing(acme, old):
    tamper(f"UPDATE audit_chain SET retention_days = 30 WHERE organisation_id = '{acme.organisation.pk}'")
    tasks.apply_retention()
    assert left(acme) == 12
    assert keep_for(acme, 90).json()["code"] == "chain_broken"


def test_an_earlier_setting_put_back_removes_nothing(acme, old):
    keep_for(acme, 30)
    shorter = chain.chain_of(acme.organisation.pk)
    keep_for(acme, None)
    put_back(shorter)
    tasks.apply_retention()
    assert left(acme) == 12


def test_a_backdated_event_stays_as_evidence(acme, old):
    recent = acme.events()[10].pk
    tamper(f"UPDATE audit_event SET at = '2020-01-01 00:00:00' WHERE id = '{recent}'")
    keep_for(acme, 30)
    tasks.apply_retention()
    assert left(acme) == 2
    assert f"FAILED at row 11, event {recent}" in audit("verify", acme)[1]


@pytest.mark.parametrize("noted", [True, False], ids=["ids noted", "removed by an earlier release"])
def test_a_row_under_the_id_of_a_removed_event_is_named(acme, old, noted):
    id = acme.organisation.pk
    keep_for(acme, 30)
    tasks.apply_retention()
    if not noted:
        chain.advance(chain.chain_of(id), removed_id="")
    with transaction.atomic():
        writer.write([{**writer.event(EventType.CALLED, id, AGENT, tool="other"), "id": old[-1]}])
    write(acme)
    for _ in ("waiting", "swept"):
        passed, printed = audit("verify", acme)
        assert (passed, printed.count("was inserted"), f"event {old[-1]}: was inserted" in printed) == (False, 1, True)
        chain.catch_up(id)


def test_the_highest_removed_id_is_signed(acme, old):
    keep_for(acme, 30)
    tasks.apply_retention()
    tamper(f"UPDATE audit_chain SET removed_id = '' WHERE organisation_id = '{acme.organisation.pk}'")
    assert "its signature is wrong" in audit("verify", acme)[1]


def test_a_setting_changed_while_the_clock_was_ahead_does_not_stop_it(acme, old):
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        keep_for(acme, 90)
    chain.catch_up(acme.organisation.pk)
    keep_for(acme, 30)
    tasks.apply_retention()
    assert left(acme) == 2


def test_the_chain_keeps_its_triggers_through_its_migrations(acme, old):
    with pytest.raises(IntegrityError, match="append-only"):
        chain.chain_of(acme.organisation.pk).delete()
