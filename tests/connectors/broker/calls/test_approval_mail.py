"""The mail that tells approvers. No worker runs here, so the tests run the tasks that were queued."""

import queue
from datetime import timedelta

import pytest
from django.core import mail
from django.core.mail.backends.locmem import EmailBackend
from django.db.models import F

from connectors.broker import tasks
from connectors.broker.approvals.mail import LEASE
from connectors.broker.models import ApprovalMail
from tests.support.agents import decide, waiting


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


def test_a_flood_of_approvals_shares_a_mail(acme, run, outbox):
    for _ in range(20):
        tasks.mail_approvers(acme.organisation.pk, waiting(run.call("update"))["id"])
    tasks.mail_approvers(acme.organisation.pk)
    assert len(outbox) == 5

    age_mails(acme, timedelta(minutes=10))
    tasks.mail_approvers(acme.organisation.pk)
    assert [sent.subject for sent in outbox[5:]] == ["Patchbay: 15 calls wait for your approval"]
    assert "And 5 more." in outbox[5].body
