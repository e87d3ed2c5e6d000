import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from connectors.clients.actions import consents_in_force
from connectors.clients.models import Credential
from connectors.clients.tasks import sweep_clients
from tests.guarantees.world import everything_in
from tests.support.oauth import OAuthClient, door_of

WINDOW = """
import sys, urllib.parse, urllib.request
url, client = sys.argv[1:]
for token in sys.stdin:
    form = {"grant_type": "refresh_token", "refresh_token": token.strip(), "client_id": client}
    print(urllib.request.urlopen(url, urllib.parse.urlencode(form).encode()).read().decode(), flush=True)
"""


def error(reply):
    assert reply.is_client_error, reply.text
    return reply.json()["error"]


def expire(tenant, **which):
    with tenant.scope():
        assert Credential.objects.filter(**which).update(expires_at=timezone.now() - timedelta(seconds=1))


def let_pass(tenant, minutes):
    with tenant.scope():
        Credential.objects.update(grace_until=F("grace_until") - timedelta(minutes=minutes))


def test_a_code_is_bound_to_its_request(acme, globex, app):
    code = app.code(acme.alice)
    assert error(app.exchange(code, resource=None)) == "invalid_target"
    assert error(app.exchange(code, resource=door_of(globex))) == "invalid_target"
    assert error(app.exchange(code, resource=[app.resource, door_of(globex)])) == "invalid_target"
    assert error(app.exchange(code, code_verifier="v" * 43)) == "invalid_grant"
    assert error(app.exchange(code, code_verifier=None)) == "invalid_request"
    assert error(app.exchange(code, redirect_uri="http://127.0.0.1:10/callback")) == "invalid_request"
    assert error(app.exchange(code, client_id=OAuthClient(acme).id)) == "invalid_grant"
    reply = app.exchange(code)
    assert (reply.json()["expires_in"], reply.headers["Cache-Control"]) == (3600, "no-store")


def test_a_reused_code_ends_what_came_of_it(acme, app):
    code = app.code(acme.alice)
    tokens = app.exchange(code).json()
    assert error(app.exchange(code, code_verifier="v" * 43)) == "invalid_grant"
    tokens = app.refresh(tokens).raise_for_status().json()
    assert error(app.exchange(code)) == "invalid_grant"
    assert error(app.refresh(tokens)) == "invalid_grant"
    assert acme.events("client_changed")[-1].data["reason"] == "code_reused"


def test_one_racer_wins_a_code(acme, app):
    code = app.code(acme.alice)
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda _: app.exchange(code), range(6))
    assert sorted(reply.status_code for reply in replies) == [200] + [400] * 5


def test_five_processes_that_share_a_refresh_token_stay_signed_in(acme, app):
    command = [sys.executable, "-S", "-c", WINDOW, f"{acme.url}/oauth/token", app.id]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": {}}

    def at_once(held):
        for window, tokens in zip(windows, held, strict=True):
            print(tokens["refresh_token"], file=window.stdin, flush=True)
        return [json.loads(window.stdout.readline()) for window in windows]

    with ExitStack() as stack:
        windows = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(5)]
        first = at_once([app.sign_in(acme.alice)] * 5)
        let_pass(acme, 60)
        second = at_once(first)
    assert [app.call(tokens).status_code for tokens in first + second] == [200] * 10


def test_a_refresh_tokens_grace_runs_from_its_first_use(acme, app):
    shared = app.sign_in(acme.alice)
    windows = []
    for minutes in (8, 21, 2):
        windows.append(app.refresh(shared).raise_for_status().json())
        let_pass(acme, minutes)
    assert [app.call(tokens).status_code for tokens in windows] == [200] * 3
    assert error(app.refresh(shared)) == "invalid_grant"
    assert acme.events("client_changed")[-1].data["reason"] == "refresh_token_reused"
    assert {(app.call(it).status_code, error(app.refresh(it))) for it in windows} == {(401, "invalid_grant")}


def test_signing_out_ends_the_grace(acme, app):
    shared, other_computer = app.sign_in(acme.alice), app.sign_in(acme.alice)
    app.http.post("/oauth/revoke", data={"token": app.refresh(shared).json()["access_token"], "client_id": app.id})
    assert (error(app.refresh(shared)), app.refresh(other_computer).status_code) == ("invalid_grant", 200)


def test_a_reused_refresh_token_ends_that_sign_in_alone(acme, globex, app):
    first, other_computer = app.sign_in(acme.alice), app.sign_in(acme.alice)
    assert error(app.refresh(first, resource=door_of(globex))) == "invalid_target"
    assert error(app.refresh(first, client_id=OAuthClient(acme).id)) == "invalid_grant"
    assert error(app.refresh(first, refresh_token=first["access_token"])) == "invalid_grant"
    second = app.refresh(first, scope="ask manage").json()
    assert (second["scope"], second["refresh_token"] != first["refresh_token"]) == ("ask", True)
    let_pass(acme, 31)
    assert error(app.refresh(first)) == error(app.refresh(second)) == "invalid_grant"
    assert app.refresh(other_computer).status_code == 200


@pytest.mark.parametrize("grant", ["password", "client_credentials", "urn:ietf:params:oauth:grant-type:device_code"])
def test_there_is_no_other_grant(acme, app, grant):
    assert error(app.exchange("code", grant_type=grant)) == "unsupported_grant_type"


def test_a_client_with_a_secret_must_show_it(acme):
    app = OAuthClient(acme, token_endpoint_auth_method=None)
    code, secret = app.code(acme.alice), app.registration["client_secret"]
    assert error(app.exchange(code)) == error(app.exchange(code, client_secret="wrong")) == "invalid_client"
    tokens = app.exchange(code, client_secret=secret).json()
    app.http.auth = (app.id, secret)
    assert app.refresh(tokens).status_code == 200


def test_a_client_gives_back_only_its_own_token(acme, app):
    tokens = app.sign_in(acme.alice)
    for client, left in ((OAuthClient(acme), 1), (app, 0)):
        reply = client.http.post("/oauth/revoke", data={"token": tokens["access_token"], "client_id": client.id})
        with acme.scope():
            assert (reply.status_code, consents_in_force().count()) == (200, left)
    assert error(app.refresh(tokens)) == "invalid_grant"


def test_what_expires_is_refused_and_then_swept(acme, app):
    code, live = app.code(acme.alice), app.sign_in(acme.ben)
    expire(acme, kind="code")
    assert error(app.exchange(code)) == "invalid_grant"
    sweep_clients()
    with acme.scope():
        assert consents_in_force().get().token.person == acme.ben
        assert sorted(Credential.objects.values_list("kind", flat=True)) == ["access", "refresh"]
    expire(acme, kind="refresh")
    assert error(app.refresh(live)) == "invalid_grant"


def test_no_text_is_kept_or_logged_and_none_opens_the_rest_api(acme, app, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "httpcore")
    caplog.handler.setLevel(logging.DEBUG)
    code = app.code(acme.ada)
    tokens = app.exchange(code).json()
    for text in (code, tokens["access_token"], tokens["refresh_token"]):
        assert text not in f"{everything_in(acme)} {caplog.text}"
        assert acme.client(text).get("/api/me").status_code == 401
        assert acme.client(text).post("/api/runs", json={"agent": acme.agent.slug}).status_code == 401
