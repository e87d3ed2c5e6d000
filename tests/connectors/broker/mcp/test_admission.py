"""Who gets in, what bad requests are told, and which run a client is given."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import product

from django.db.backends.utils import CursorWrapper
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.broker.mcp import admission
from connectors.broker.models import Run
from people.models import Token, TokenAgent
from tests.connectors.registry.samples import seeded
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, waiting
from tests.support.door import LEGACY, MODERN, Door, about, door_for, path_of
from tests.support.factories import AgentFactory

SEARCH = {"name": "acme-crm__search"}


def fault(reply):
    body = reply.json()
    assert (set(body), body["jsonrpc"]) == ({"jsonrpc", "id", "error"}, "2.0")
    return reply.status_code, body["error"]["code"]


def runs_of(acme):
    return [event.run for event in acme.events("run_opened")]


def test_a_stranger_is_told_where_to_sign_in_whether_or_not_the_names_exist(acme):
    for path in (path_of(acme), "/mcp/nobody/nothing", "/mcp/%D0%B0/%22%0D%0A"):
        for client in (acme.client(), acme.client("pbp_unknown"), acme.session(acme.ada)):
            for reply in (Door(client, path).post("tools/list"), client.get(path)):
                metadata = f"{acme.url}/.well-known/oauth-protected-resource{path}"
                assert reply.headers["www-authenticate"] == f'Bearer resource_metadata="{metadata}", scope="ask"'
                assert fault(reply) == (401, -32600)


def test_a_person_who_opens_the_address_in_a_browser_is_told_what_it_is(acme):
    assert "Paste it into an MCP client" in acme.session(acme.alice).get(path_of(acme)).json()["error"]["message"]


def test_a_token_works_only_where_it_is_meant_to(acme, globex, crm):
    with acme.scope():
        other = AgentFactory(name="Other")
    elsewhere = [
        globex.api(globex.gus),
        acme.api(acme.alice, agents=[other]),
        acme.token_client("agent", agent=other),
    ]
    for client in elsewhere:
        real, unreal = (Door(client, path).post("tools/list") for path in (path_of(acme), path_of(acme) + "x"))
        assert (real.status_code, real.text) == (401, unreal.text)
    run_token = open_run(acme.api(acme.alice)).with_own_token(acme).client
    assert Door(run_token, path_of(acme)).post("tools/list").status_code == 401
    assert Door(acme.token_client("vouch", agents=[acme.agent]), path_of(acme)).post("tools/list").status_code == 403
    manager = Door(acme.api(acme.ada, scopes=["manage"]), path_of(acme)).post("tools/list")
    assert manager.status_code == 403
    assert 'error="insufficient_scope"' in manager.headers["www-authenticate"]
    assert Door(acme.api(acme.alice), path_of(acme).upper().replace("MCP", "mcp") + "/").tools()


def test_a_remembered_token_stops_at_once(acme, crm, fake):
    def remembered(expiry=None):
        door = Door(acme.api(acme.alice, agents=[acme.agent], expires_at=expiry), path_of(acme))
        door.post("tools/call", SEARCH)
        return door

    def check_stopped(door, method):
        sent = len(fake.calls)
        assert door.post(method, SEARCH).status_code == 401
        assert len(fake.calls) == sent

    methods = ("tools/call", "tools/list")
    for method in methods:
        door = remembered()
        with acme.scope():
            Token.objects.filter(pk=door.http.token.pk).update(revoked_at=timezone.now())
        check_stopped(door, method)
        door = remembered()
        with acme.scope():
            TokenAgent.objects.all().delete()
        check_stopped(door, method)
        expiry = timezone.now() + timedelta(seconds=0.5)
        door = remembered(expiry)
        wait_until(lambda expiry=expiry: timezone.now() > expiry)
        check_stopped(door, method)


def test_a_call_reads_neither_the_token_nor_the_facts_again(door, monkeypatch):
    door.call(**SEARCH)
    statements, execute = [], CursorWrapper._execute
    monkeypatch.setattr(CursorWrapper, "_execute", lambda *it: statements.append(it[1]) or execute(*it))
    door.call(**SEARCH)
    tables = set(re.findall(r'FROM "?(\w+)', " ".join(statements)))
    assert "people_revision" in tables
    assert not tables & {"people_token", "people_tokenagent", "people_agent", "registry_tool"}


MALFORMED = [
    (b"", -32700),
    (b'{"jsonrpc": "2.0", "id": 1', -32700),
    (b"\xff", -32700),
    (b"[" * 100 + b"]" * 100, -32700),
    (b"7", -32600),
    (b"[]", -32600),
    (b'{"id": 1, "method": "ping"}', -32600),
    (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600),
    (b'{"jsonrpc": "2.0", "id": 1, "method": 7}', -32600),
    (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": []}', -32600),
]


def test_a_malformed_body_gets_the_protocols_error(acme):
    client = acme.api(acme.alice)
    for (body, code), version in product(MALFORMED, (MODERN, LEGACY, "2025-03-26")):
        assert fault(client.post(path_of(acme), content=body, headers={"MCP-Protocol-Version": version})) == (400, code)


def test_other_faults_have_the_protocols_shape_too(acme, door, settings):
    assert fault(door.post("no/such")) == (404 if door.version == MODERN else 200, -32601)
    assert fault(door.post("tools/call", {**SEARCH, "arguments": []})) == (200, -32602)
    assert fault(door.post("tools/list", {"cursor": "x"})) == (200, -32602)
    assert fault(door.http.get(door.path)) == fault(door.http.delete(door.path)) == (405, -32600)
    assert fault(door.http.post("/mcp/acme")) == (404, -32600)
    assert fault(door.http.post(door.path, headers={"Host": "elsewhere.example"})) == (400, -32600)
    assert fault(door.http.post(door.path, headers={"Origin": "https://elsewhere.example"})) == (403, -32600)
    settings.MAX_BODY_BYTES = 10
    assert fault(door.post("ping")) == (413, -32600)


def test_no_message_gives_a_server_error(acme, door):
    leaves = st.sampled_from([None, True, 0, -1.5, 2**70, "", "\0", "find_tools", "call_tool", SEARCH["name"]])
    names = "name arguments query _meta progressToken requestState inputResponses requestId capabilities action"
    keys = st.sampled_from([*names.split(), "level", "uri"])
    values = st.recursive(leaves, lambda it: st.lists(it, max_size=2) | st.dictionaries(keys, it), max_leaves=6)
    methods = ["tools/call", "tools/call", "tools/list", "initialize", "server/discover", "notifications/cancelled"]
    methods += ["logging/setLevel", "resources/subscribe"]

    @settings(seeded, max_examples=60)
    @given(st.sampled_from(methods), st.dictionaries(keys, values, max_size=4), st.booleans())
    def check(method, params, is_request):
        request = door.request(method)
        request["json"]["params"].update(params)
        if isinstance(name := params.get("name"), str) and name.isprintable():
            request["headers"]["Mcp-Name"] = name
        if not is_request:
            del request["json"]["id"]
        reply = door.http.post(**request)
        assert reply.status_code < 500
        assert "-32603" not in reply.text

    check()


def test_the_oldest_revision_may_send_a_batch(acme, crm):
    door = Door(acme.api(acme.alice), path_of(acme), "2025-03-26")
    assert door.initialize()["protocolVersion"] == "2025-03-26"
    batch = [door.request("tools/call", SEARCH, id="a")["json"], {"jsonrpc": "2.0", "method": "notifications/x"}, 7]
    called, refused = door.http.post(door.path, content=json.dumps(batch)).json()
    assert (called["id"], about(called["result"])["status"], refused["error"]["code"]) == ("a", "ok", -32600)


def test_requests_that_arrive_together_share_one_run_and_any_process_finds_it(acme, crm):
    door = door_for(acme, acme.alice)
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda _: door.call(**SEARCH), range(6)))
    admission._admitted.clear()
    door.call(**SEARCH)
    assert len(runs_of(acme)) == 1
    assert {event.run for event in acme.events("connector_called")} == set(runs_of(acme))


def test_a_run_that_has_ended_or_nearly_expired_is_followed_by_another(acme, door):
    door.call(**SEARCH)
    assert door.http.delete(f"/api/runs/{runs_of(acme)[0]}").is_success
    call = about(door.call("acme-crm__update"))
    with acme.scope():
        Run.objects.update(expires_at=timezone.now() + timedelta(seconds=300))
        acme.agent.save()
    assert about(door.call(**SEARCH))["status"] == "ok"
    assert len(runs_of(acme)) == 3
    assert decide(acme.session(acme.alice), call).is_success
    assert about(door.call("acme-crm__update"))["id"] == call["id"]


def test_no_new_token_or_client_sheds_review_mode(acme, crm, settings):
    settings.MCP_WAIT_SECONDS = 0
    for person in (acme.alice, acme.ben):
        decide(acme.session(person), waiting(open_run(acme.api(person)).call("update")), standing_hours=1)
    assert about(door_for(acme, acme.alice).call(**SEARCH))["review_mode"]
    for era in (MODERN, LEGACY):
        assert about(door_for(acme, acme.alice, era).call("acme-crm__update"))["status"] == "waiting_approval"
    assert about(door_for(acme, acme.ben).call("acme-crm__update"))["status"] == "ok"


def test_an_agents_own_token_gives_a_trigger_run(acme, crm):
    door = Door(acme.token_client("agent", agent=acme.agent), path_of(acme))
    assert "schedule trigger" in about(door.call(**SEARCH))["details"]
    assert [event.data["asked"] for event in acme.events("run_opened")] == [False]


def test_someone_the_agent_does_not_act_for_is_told_so(acme):
    with acme.scope():
        acme.delegation.team = acme.sales
        acme.delegation.save()
    reply = Door(acme.api(acme.sam), path_of(acme)).post("tools/list")
    assert (reply.status_code, reply.json()["error"]["data"]) == (403, {"code": "not_acting_for_asker"})
