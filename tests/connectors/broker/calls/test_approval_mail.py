"""The mail that tells approvers. No worker runs here, so the tests run the tasks that were queued."""

import queue
from datetime import timedelta

import pytest
from django.core import mail
from django.core.mail.backends.locmem import EmailBackend
from django.db.models import F

from connectors.broker import tasks
from connectors.broker.approvals.mail import LEASE, LONGEST_PAUSE, SHORTEST_PAUSE
from connectors.broker.models import ApprovalMail
from tests.support.agents import decide, open_run, waiting


@pytest.fixture
def queued(acme, monkeypatch):
    """The arguments of each mail task queued for this organisation."""
    messages = queue.Queue()
    monkeypatch.setattr(
        tasks.mail_approvers, "apply_async", lambda args: args[0] == acme.organisation.pk and messages.put(args)
    )
    return messages


@pytest.fixture(autouse=True)
def outbox(settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    mail.outbox = []
    return mail.outbox


def age_mails(acme, by):
    with acme.scope():
        ApprovalMail.objects.update(claimed_at=F("claimed_at") - by)


def test_each_approver_gets_one_mail_with_the_link_and_no_arguments(acme, run, queued, outbox):
    with acme.scope():
        acme.agent.approvers.set([acme.alice, acme.sam])
    call = waiting(run.call("update", {"note": "private words"}))

    message = queued.get(timeout=30)
    tasks.mail_approvers(*message)
    tasks.mail_approvers(*message)
    age_mails(acme, timedelta(hours=1))
    tasks.mail_approvers(acme.organisation.pk)

    assert [sent.to for sent in outbox] == [[acme.alice.email], [acme.sam.email]]
    assert outbox[0].subject == "Patchbay: Sales assistant wants to use update in Acme CRM"
    assert call["approval"]["url"] in outbox[0].body
    assert "private words" not in outbox[0].body


def test_the_sweep_queues_a_lost_mail_again(acme, run, queued, outbox):
    waiting(run.call("update"))
    queued.get(timeout=30)
    tasks.sweep_approval_mail()
    tasks.mail_approvers(*queued.get(timeout=30))
    assert len(outbox) == 1


def test_no_mail_once_decided_or_ended(acme, run, outbox):
    decide(acme.session(acme.alice), waiting(run.call("update")), "reject")
    tasks.mail_approvers(acme.organisation.pk)
    waiting(run.call("update"))
    run.client.delete(run.path)
    tasks.mail_approvers(acme.organisation.pk)
    assert outbox == []


def test_a_mail_that_failed_is_tried_again(acme, run, outbox, monkeypatch):
    def refuse(self, messages):
        raise ConnectionRefusedError

    waiting(run.call("update"))
    with monkeypatch.context() as patch:
        patch.setattr(EmailBackend, "send_messages", refuse)
        tasks.mail_approvers(acme.organisation.pk)
    age_mails(acme, LEASE)
    tasks.mail_approvers(acme.organisation.pk)
    assert len(outbox) == 1


def test_a_burst_gives_one_mail_and_then_a_digest(acme, run, outbox):
    for _ in range(6):
        tasks.mail_approvers(acme.organisation.pk, waiting(run.call("update"))["id"])
    tasks.mail_approvers(acme.organisation.pk)
    assert len(outbox) == 1

    age_mails(acme, SHORTEST_PAUSE)
    latest = waiting(run.call("erase"))
    tasks.mail_approvers(acme.organisation.pk, latest["id"])
    assert [sent.subject for sent in outbox[1:]] == ["Patchbay: 6 calls wait for your approval"]
    assert "5 calls of update in Acme CRM" in outbox[1].body
    assert latest["approval"]["url"] in outbox[1].body


def test_calls_that_can_wait_gather_for_longer(acme, crm, outbox):
    job = open_run(acme.token_client("agent", agent=acme.agent))
    for _ in range(3):
        tasks.mail_approvers(acme.organisation.pk, waiting(job.call("update"))["id"])
        age_mails(acme, SHORTEST_PAUSE)
    age_mails(acme, LONGEST_PAUSE)
    tasks.mail_approvers(acme.organisation.pk)
    assert [sent.subject for sent in outbox if sent.to == [acme.ada.email]] == [
        "Patchbay: Sales assistant wants to use update in Acme CRM",
        "Patchbay: 2 calls wait for your approval",
    ]
