"""Alerts and direct messages: what raises them, how repeats fold, and that a server's words stay text."""

import json
import re
from smtplib import SMTPDataError, SMTPRecipientsRefused

import pytest
from django.core.mail.backends.locmem import EmailBackend
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from audit.text import inert
from connectors.broker import tasks as broker_tasks
from connectors.console.destinations import alerts
from people.alerts import raise_alert
from people.models import Alert, Delegation
from tests.fakes.destinations import Slack, Teams
from tests.fakes.mcp import DROP, tool
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.destinations import add_destination, deliver, due_in

LURE = "<!channel> <@U1> @here [Pay](https://evil.example) <https://evil.example|x> www.evil.example {{DATE(1)}} *a*"
TAKES_EFFECT = re.compile(r"<[!@]|<https|@here|://evil|evil\.example|\{\{")


def alert(tenant, kind="connector_failing", topic="sample", title="It broke", **more):
    with tenant.scope():
        raise_alert(kind, topic, title, **more)
    deliver(tenant)


def told(receiver):
    found = [(record["kind"], record["count"]) for record in receiver.records]
    receiver.taken.clear()
    return found


def test_repeats_are_folded_and_a_change_is_told_at_once(acme, globex, ada, hook, outbox, later):
    alert(acme, topic="earlier")
    add_destination(ada, hook, ["alerts"])
    alert(globex)
    outbox.clear()
    for _ in range(4):
        alert(acme, link="/connectors/crm")
    assert hook.records[0]["url"] == f"{acme.url}/connectors/crm?org={acme.organisation.slug}"
    assert told(hook) == [("connector_failing", 1)]
    later(minutes=61)
    assert acme.organisation.pk in alerts.organisations_due()
    deliver(acme)
    assert told(hook) == [("connector_failing", 3)]
    assert [(sent.to, "3 times" in sent.body) for sent in outbox] == [([acme.ada.email], it) for it in (False, True)]

    for _ in range(6):
        for kind in ("connector_back", "connector_failing"):
            later(seconds=1)
            alert(acme, kind)
    assert len(told(hook)) == 5
    later(minutes=16)
    deliver(acme)
    assert told(hook) == [("connector_back", 3), ("connector_failing", 4)]

    later(days=15)
    alerts.forget_old()
    with acme.scope():
        assert Alert.objects.count() == 1
    alert(acme)
    assert told(hook) == [("connector_failing", 1)]


@pytest.mark.parametrize("error", [ConnectionRefusedError(), SMTPDataError(451, "Later"), SMTPRecipientsRefused({})])
def test_mail_that_fails_is_sent_later_as_one(acme, outbox, later, monkeypatch, error):
    def refuse(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(EmailBackend, "send_messages", refuse)
        alert(acme, topic="one")
        alert(acme, topic="two")
    for _ in range(2):
        later(minutes=4)
        deliver(acme)
    assert [sent.subject for sent in outbox] == ["Patchbay: 2 alerts at Acme"]


def test_what_goes_wrong_with_calls_is_told_without_their_arguments(acme, ada, hook, fake, run, outbox):
    add_destination(ada, hook, ["alerts"])
    private = {"note": "private words"}
    with acme.scope():
        acme.agent.approvers.set([acme.alice])
    own = waiting(run.call("update", private))
    deliver(acme)
    assert told(hook) == []

    fake.fail("tools/call", DROP)
    decide(acme.session(acme.alice), own)
    assert run.read(own, wait=30)["code"] == "outcome_unknown"
    with acme.scope():
        acme.agent.approvers.set([acme.sam])
    for _ in range(2):
        waiting(run.call("update", private))
    deliver(acme)
    said = json.dumps(hook.records)
    assert told(hook) == [("outcome_unknown", 1), ("approvals_waiting", 2)]

    with acme.scope():
        Delegation.objects.update(daily_budget=1)
    run.call("search")
    for _ in range(2):
        assert refusal(run.call("search", private)) == (403, "budget_spent")
        deliver(acme)
    assert told(hook) == [("budget_spent", 1)]
    assert "private" not in said + "".join(sent.body for sent in outbox)


def test_a_triggers_approval_is_told_and_the_next_is_news_once_none_waits(acme, ada, hook, crm):
    add_destination(ada, hook, ["alerts"])
    job = open_run(acme.token_client("agent", agent=acme.agent), origin="schedule")
    for _ in range(2):
        call = waiting(job.call("update"))
        deliver(acme)
        assert told(hook) == [("approvals_waiting", 1)]
        decide(ada, call, "reject").raise_for_status()
        deliver(acme)


def test_drift_and_a_refused_key_are_told_again_once_they_were_mended(acme, ada, hook, fake, run):
    add_destination(ada, hook, ["alerts"])
    fake.tools = [*fake.tools, tool("pay.evil.example")]
    ada.post("/api/connectors/acme-crm/refresh").raise_for_status()
    deliver(acme)
    assert told(hook) == [("tools_changed", 1)]
    for key in ("second-key", "third-key"):
        fake.key = key
        run.call("search")
        deliver(acme)
        assert told(hook) == [("key_refused", 1)]
        assert ada.patch("/api/connectors/acme-crm", json={"company_key": key}).json()["state"] == "live"


def test_a_servers_words_stay_text_in_slack_teams_and_mail(acme, ada, outbox):
    with Slack() as slack, Teams() as teams:
        for receiver in (slack, teams):
            add_destination(ada, receiver, ["alerts"])
        alert(acme, title=f"{LURE}\r\nBcc: x", body=LURE, link="/audit?a=1")
    [message], [card], [mail] = slack.records, teams.records, outbox
    words, context = message["blocks"]
    assert (words["text"]["type"], message["mrkdwn"], "<" in message["text"]) == ("plain_text", False, False)
    assert context["elements"][0]["text"] == f"<{acme.url}/audit?a=1&amp;org={acme.organisation.slug}|Open in Patchbay>"
    assert {part["type"] for part in card["body"]} == {"RichTextBlock", "ActionSet"}
    for text in (json.dumps(message), json.dumps(card), mail.subject + mail.body):
        assert not TAKES_EFFECT.search(text)
    assert (LURE in mail.body.replace("\u200b", ""), mail.message().get("Bcc")) == (True, None)


def test_ten_long_alerts_fit_one_card(acme, ada):
    with Teams() as teams, acme.scope():
        add_destination(ada, teams, ["alerts"])
        for number in range(11):
            raise_alert("tools_changed", str(number), "界" * 300, body="界\n" * 2000)
        deliver(acme)
    assert sum(part["type"] == "ActionSet" for card in teams.records for part in card["body"]) == 11


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"<>@:/\\.{ \n\u202e", "https", "mailto", "evil", "com", "www", "10"])).map("".join))
def test_nothing_that_was_made_inert_is_a_link(text):
    shown = inert(text, 1000)
    assert not re.search(r"[a-z]:/|[a-z]\.[a-z]{2}|@\w|<\w|\\\\|\{\{|[\n\u202e]", shown)
    assert "<a " not in MarkdownIt().renderInline(shown)
    assert shown.replace("\u200b", "") == " ".join(text.split()).replace("\u202e", "\ufffd")


def test_an_approval_reaches_its_people_in_slack_once(acme, ada, fake, crm, outbox, later):
    ada.patch("/api/connectors/acme-crm", json={"name": "<!here> evil.example"}).raise_for_status()
    with acme.scope():
        acme.agent.approvers.set([acme.sam])
    run, id = open_run(acme.api(acme.alice)), acme.organisation.pk
    with Slack("xoxb-1", {acme.alice.email: "U1", acme.ben.email: "U2"}) as slack:
        made = add_destination(ada, slack, [])
        assert due_in(id) == []
        call = waiting(run.call("update", {"note": "private words"}))
        slack.answers = [(429, "", {"retry-after": "30"})]
        deliver(acme)
        assert (slack.direct, due_in(id)) == ([], [])
        for _ in range(2):
            later(seconds=61)
            deliver(acme)
        [message] = slack.direct
        assert (message["channel"], call["approval"]["url"] in message["blocks"]) == ("U1", True)
        assert acme.sam.email in ada.get(f"/destinations/{made['id']}").text
        broker_tasks.mail_approvers(id)
        for text in (json.dumps(message), *(sent.subject + sent.body for sent in outbox)):
            assert not TAKES_EFFECT.search(text)
            assert "private" not in text

        for _ in range(7):
            waiting(run.call("update"))
            later(seconds=1)
            deliver(acme)
        assert len(slack.direct) == 5
        later(minutes=2, seconds=1)
        deliver(acme)
        assert "3 calls wait for your approval" in slack.direct[5]["blocks"]

        slack.key = "xoxb-2"
        waiting(run.call("update"))
        later(minutes=2, seconds=1)
        deliver(acme)
        assert "invalid_auth" in ada.get(slack.api).json()["feeds"][0]["error"]
        slack.key, slack.users[acme.ada.email] = "xoxb-1", "U3"
        assert ada.post(f"{slack.api}/test").json()["ok"]
        assert ada.get(slack.api).json()["feeds"][0]["state"] == "working"
