import hmac
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from connectors.broker.webhooks import signatures
from connectors.broker.webhooks.models import Delivery, Webhook
from connectors.broker.webhooks.signals import delivery_stored
from connectors.broker.webhooks.tasks import sweep_deliveries
from people.errors import Invalid, Unauthenticated
from tests.support.agents import refusal
from tests.support.webhooks import Sender, collect, signed

SECRET = "whsec_" + b64encode(b"a sample secret of 25 byt").decode()


def test_a_wrong_signature_or_an_old_timestamp_starts_nothing(acme, admin, sender, agent):
    good = signed(sender.secret, "{}")
    replies = [
        (sender.send(secret=SECRET), "bad_signature"),
        (sender.post('{"changed": true}', good), "bad_signature"),
        (sender.post("{}", good | {"webhook-id": "another"}), "bad_signature"),
        (sender.post("{}", good | {"webhook-timestamp": "1"}), "bad_signature"),
        (sender.post("{}", good | {"webhook-signature": "v1,"}), "bad_signature"),
        (sender.post("{}", {}), "signature_missing"),
        (sender.send(age=310), "bad_timestamp"),
        (sender.send(age=-310), "bad_timestamp"),
    ]
    assert [refusal(reply) for reply, _ in replies] == [(401, code) for _, code in replies]
    assert collect(agent)["delivery"] is None
    assert acme.events("run_opened") == acme.events("delivery_received") == []
    assert admin.get(sender.path).json()["refusal"] == replies[-1][0].json()["message"]
    assert sender.send(age=280).status_code == 202
    assert sender.post("{}", {name.replace("webhook", "svix"): it for name, it in good.items()}).status_code == 202


def test_a_repeated_delivery_starts_one_run_and_one_signal(acme, sender, agent):
    heard = []

    def hear(delivery, **_):
        heard.append(delivery.pk)
        raise RuntimeError("A receiver's fault is not the sender's.")

    delivery_stored.connect(hear)
    try:
        with ThreadPoolExecutor(6) as threads:
            replies = list(threads.map(lambda age: sender.send(id="msg_1", age=age), range(6)))
    finally:
        delivery_stored.disconnect(hear)
    assert sorted(reply.status_code for reply in replies) == [200] * 5 + [202]
    assert [*{reply.json()["id"] for reply in replies}] == heard
    assert agent.post(f"/api/deliveries/{collect(agent)['delivery']['id']}/done").status_code == 200
    assert sender.send(id="msg_1").json() == {"id": heard[0], "repeat": True}
    assert collect(agent)["delivery"] is None
    assert len(acme.events("run_opened")) == len(acme.events("delivery_received")) == 1


def test_a_named_header(acme, admin, agent):
    # The example in GitHub's guide to validating deliveries.
    github = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    secret, name = "It's a Secret to Everybody", "X-Hub-Signature-256"
    sender = Sender(acme, admin, scheme="hmac", signature_header=f" {name}:", secret=secret)
    assert sender.post("Hello, World!", {name: github}).status_code == 202
    assert sender.post("Hello, World!", {name: github.upper(), "X-Id": "2"}).json()["repeat"]
    assert refusal(sender.post("Hello, World?", {name: github})) == (401, "bad_signature")
    assert refusal(sender.post("Hello, World!", {"X-Other": github})) == (401, "signature_missing")
    assert collect(agent)["payload"] == "Hello, World!"

    admin.patch(sender.path, json={"id_header": "X-Id"}).raise_for_status()
    body = b"\xff\x00not text"
    headers = {name: b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()}
    assert [sender.post(body, headers | {"X-Id": id}).status_code for id in "112"] == [202, 200, 202]
    work = collect(agent)
    assert (work["payload_encoding"], b64decode(work["payload"])) == ("base64", body)


def test_the_old_secret_works_until_its_time(acme, admin, sender):
    new = admin.post(f"{sender.path}/rotate").json()["secret"]
    assert [sender.send(secret=it).status_code for it in (sender.secret, new)] == [202, 202]
    with acme.scope():
        Webhook.objects.update(old_secret_until=timezone.now())
        assert [sender.send(secret=it).status_code for it in (sender.secret, new)] == [401, 202]
        sweep_deliveries()
        assert not Webhook.objects.get().sealed_old_secret
    assert admin.post(f"{sender.path}/rotate", json={"secret": SECRET, "overlap_hours": 0}).json()["secret"] is None
    assert [sender.send(secret=it).status_code for it in (new, SECRET)] == [401, 202]


def test_each_limit_is_named_and_a_repeat_still_passes(acme, admin, sender, agent, settings):
    settings.MAX_WEBHOOK_BYTES, settings.MAX_WEBHOOK_BACKLOG, settings.MAX_WEBHOOKS_PER_MINUTE = 100, 2, 3
    assert "limit of 100 bytes" in sender.send("x" * 101).json()["message"]
    assert [sender.send(id=id).status_code for id in "abca"] == [202, 202, 429, 200]
    full = sender.send(id="c")
    assert (full.json()["code"], full.headers["Retry-After"]) == ("backlog_full", "60")
    for _ in range(2):
        agent.post(f"/api/deliveries/{collect(agent)['delivery']['id']}/done").raise_for_status()
    assert sender.send(id="c").status_code == 202
    assert refusal(sender.send(id="d")) == (429, "too_many_deliveries")
    with acme.scope():
        Delivery.objects.update(received_at=timezone.now() - timedelta(seconds=61))
    assert sender.send(id="d").status_code == 202

    admin.patch(sender.path, json={"paused": True}).raise_for_status()
    assert refusal(sender.send()) == (429, "backlog_full")
    assert collect(agent)["delivery"] is None


def test_a_paused_webhook_keeps_what_comes_until_it_is_resumed(acme, sender, agent):
    admin = acme.session(acme.ada)
    admin.patch(sender.path, json={"paused": True}).raise_for_status()
    assert [sender.send(id="a").status_code for _ in range(2)] == [202, 200]
    assert collect(agent)["delivery"] is None
    admin.patch(sender.path, json={"paused": False}).raise_for_status()
    assert [bool(collect(agent)["delivery"]) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("pasted", [f" {SECRET}\r\n", f'"{SECRET}"', f"\ufeff{SECRET}", SECRET[6:], SECRET.rstrip("=")])
def test_a_secret_as_people_paste_it(pasted):
    assert signatures.standard_key(pasted) == b"a sample secret of 25 byt"


@pytest.mark.parametrize("pasted", ["whsec_", "whsec_c2hvcnQ=", "whsec_not base64, though long enough", "é" * 40])
def test_a_weak_or_broken_secret_is_refused(pasted):
    with pytest.raises(Invalid):
        signatures.standard_key(pasted)


@examples(max_examples=100, derandomize=True, deadline=None)
@given(st.text(), st.sampled_from(["webhook-id", "webhook-timestamp", "webhook-signature"]), st.text(max_size=20))
def test_only_what_the_library_signed_passes(body, name, other):
    headers, keys = signed(SECRET, body, id="msg_1"), [signatures.standard_key(SECRET)]
    now = int(headers["webhook-timestamp"])
    assert signatures.verify_standard(keys, headers, body.encode(), now) == "msg_1"
    with pytest.raises(Unauthenticated):
        signatures.verify_standard(keys, headers | {name: f"x{other}"}, body.encode(), now)
