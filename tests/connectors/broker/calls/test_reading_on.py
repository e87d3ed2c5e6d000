"""Reading on in a cut result, and picking from it."""

import json
from datetime import timedelta
from random import Random

import jmespath
import pytest
from django.utils import timezone

from connectors.broker.calls import expiry
from connectors.broker.models import Conversation, Payload
from connectors.broker.results.finish import Finishing, finish
from connectors.broker.results.uncut import META_KEY, read_part
from connectors.registry.models import Connector
from connectors.toolsets.models import Toolset
from people.errors import Invalid
from tests.connectors.broker.calls.test_stored_results import REVOKED
from tests.fakes.mcp import text
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.door import LEGACY, about, door_for, with_sdk, words
from tests.support.factories import AgentFactory
from vault.sealing import add_data_key

CAP = 1500


def table(rows):
    return {
        "rows": [{"id": at, "owner": {"name": f"Owner {at}"}, "note": "é".ljust(60, "x")} for at in range(rows)],
        "next": None,
    }


@pytest.fixture
def crm(acme, fake):
    fake.handlers["search"] = fake.handlers["update"] = lambda call: text(json.dumps(table(50)))
    return add_connector(acme, fake.url, text_cap=CAP, acting_for=True)


def part(client, call_id, **query):
    return client.get(f"/api/calls/{call_id}/result", params=query)


def test_one_field_of_five_megabytes_takes_few_tokens_and_one_call(acme, fake):
    add_connector(acme, fake.url, text_cap=100_000)
    whole = json.dumps(table(43_000), ensure_ascii=False)
    assert len(whole) > 5_000_000
    fake.handlers["search"] = lambda call: text(whole)

    async def work(client):
        [listed] = [it for it in (await client.list_tools()).tools if it.name == "read_result"]
        cut = await client.call_tool("acme-crm__search")
        asked = {"call_id": cut.meta[META_KEY]["call_id"], "select": "rows[?id==`31337`].owner.name | [0]"}
        return listed, cut, asked, await client.call_tool("read_result", asked)

    listed, cut, asked, picked = with_sdk(door_for(acme, acme.alice, LEGACY), work)
    mark = cut.content[-1].text
    assert f"of {len(whole):,} characters" in mark
    assert f"read_result for call_id {asked['call_id']}" in mark
    assert "{rows: [43,000 of {id: number, owner: {name: text}, note: text}], next: null}" in mark
    assert [it.text for it in picked.content] == ['"Owner 31337"']
    seen = [listed.description, json.dumps([listed.input_schema, asked]), *(it.text for it in cut.content), "Owner"]
    assert len("".join(seen).encode()) < 2000  # No token is shorter than a byte.
    assert len(fake.calls) == 1


LINK = {"type": "resource_link", "uri": "crm://kept", "name": "A lead"}
ROWS = [json.dumps(row) for row in table(400)["rows"]]


@pytest.mark.parametrize(
    ("blocks", "structured", "shown"),
    [
        (["word " * 2100], None, 10_000),
        (["word " * 20_000], None, 10_000),
        ([json.dumps(table(100))], None, 10_000),
        ([json.dumps(table(400))], table(400), 800),
        (["word " * 1000], table(400), 5800),
        (["word " * 2100], table(400), 10_000),
        (["word " * 20_000], table(400), 800),
        (["Link: </next>", json.dumps(table(400))], None, 813),
        ([*ROWS[:20], LINK, *ROWS[20:]], None, 800),
    ],
    ids=lambda it: str(it)[:8],
)
def test_only_json_far_past_the_cap_is_cut_to_a_sample(blocks, structured, shown):
    content = [it if it is LINK else {"type": "text", "text": it} for it in blocks]
    cut, uncut = finish({"content": content, "structuredContent": structured}, Finishing(10_000))
    said = "".join(it["text"] for it in cut["content"][:-1])
    assert len(said) == cut["_meta"][META_KEY]["next_offset"] == shown
    whole = said + "".join(read_part(uncut, 10**6, shown, "").texts)
    assert whole.startswith("".join(json.dumps(it, separators=(",", ":")) if it is LINK else it for it in blocks))


def test_an_organisations_oldest_large_results_make_room_for_its_newest(acme, globex, run, fake, settings):
    settings.MAX_KEPT_RESULT_BYTES = 100_000
    noise = Random(1).randbytes(35_000).hex()
    fake.handlers["search"] = fake.handlers["update"] = lambda call: text(noise)
    add_connector(globex, fake.url, text_cap=CAP)
    neighbour = open_run(globex.api(globex.gus), globex.agent.slug)
    theirs = neighbour.call("search").json()
    calls = [run.call("search").json() for _ in range(4)]
    assert [part(run.client, it["id"]).status_code for it in calls] == [409, 409, 200, 200]
    assert part(neighbour.client, theirs["id"]).is_success

    acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"text_cap": None}).raise_for_status()
    settings.MAX_KEPT_RESULT_BYTES, writes = 1, []
    for answer in ("Small", noise, noise):
        fake.handlers["update"] = lambda call, answer=answer: text(answer)
        writes.append(waiting(run.call("update")))
        decide(acme.session(acme.alice), writes[-1])
        run.read(writes[-1], wait=30)
    read = [run.read(it) for it in writes]
    assert [(it["status"], bool(it["result"])) for it in read] == [("ok", True), ("ok", False), ("ok", True)]


def test_parts_join_up_and_a_long_selection_obeys_the_cap(acme, run, fake):
    call = waiting(run.call("update"))
    decide(acme.session(acme.alice), call)
    first, mark = run.read(call, wait=30)["result"]["content"]
    start = first["text"]
    assert f"GET /api/calls/{call['id']}/result with offset={len(start)} " in mark["text"]
    later = open_run(acme.api(acme.alice)).with_own_token(acme).client
    for select, said, offset, expected in (("", start, len(start), table(50)), ("rows", "", 0, table(50)["rows"])):
        while offset is not None:
            body = part(later, call["id"], offset=offset, select=select).json()
            piece, offset = body["result"]["content"][0]["text"], body["next_offset"]
            assert len(piece) <= CAP
            said += piece
        assert (json.loads(said), body["review_mode"]) == (expected, True)
    for wrong in ({"offset": 10**9}, {"offset": -1}, {"select": "rows["}, {"select": "a" * 1001}):
        assert part(later, call["id"], **wrong).json()["fields"].keys() == wrong.keys()
    assert len(fake.calls) == 1


def test_it_is_for_that_agent_and_person_and_for_an_hour(acme, globex, crm, run):
    call, door = run.call("search").json(), door_for(acme, acme.alice)
    with acme.scope():
        other = AgentFactory(name="Clerk", open_to_anyone=True)
        assert b"Owner" not in bytes(Payload.objects.get().sealed)
        add_data_key(2)
    asked = {"call_id": call["id"], "select": "rows[0].id"}
    assert words(door.call("call_tool", {"name": "read_result", "arguments": asked})) == "0"
    strangers = [open_run(acme.api(acme.ben)), open_run(run.client, other.slug)]
    for client in (acme.api(acme.ada), globex.api(globex.gus), *(it.with_own_token(acme).client for it in strangers)):
        assert part(client, call["id"]).status_code == 404
    for theirs in (door_for(acme, acme.ben), door_for(acme, acme.alice, agent=other), door_for(globex, globex.gus)):
        assert words(theirs.call("read_result", asked)) == "There is no such call. (not_found)"

    with acme.scope():
        assert Payload.objects.get().expires_at <= timezone.now() + timedelta(hours=1)
        Payload.objects.update(expires_at=timezone.now())
    assert refusal(part(run.client, call["id"])) == (409, "result_not_kept")
    expiry.sweep()
    with acme.scope():
        assert not Payload.objects.exists()
        Connector.objects.update(text_cap=None)
    assert "read_result" not in door.tools()


def label_it_personal(acme):
    Toolset.objects.update(label="personal")
    acme.agent.model = None
    acme.agent.save()


@pytest.mark.parametrize("code", ["tool_not_given", "toolset_not_for_person", "model_not_cleared", "sensitive"])
def test_what_would_stop_the_call_stops_reading_on(acme, run, code):
    door = door_for(acme, acme.alice)
    call = about(door.call("acme-crm__search"))
    with acme.scope():
        stricter = {
            "model_not_cleared": lambda: label_it_personal(acme),
            "sensitive": lambda: Connector.objects.update(sensitive=True),
        }
        (REVOKED | stricter)[code]()
    expected = refusal(run.call("search"))
    assert expected[0] == 403
    assert refusal(part(run.with_own_token(acme).client, call["id"])) == expected
    refused = door.call("read_result", {"call_id": call["id"]})
    assert (refused["isError"], "Owner" in str(refused)) == (True, False)
    with acme.scope():
        assert not Conversation.objects.get(runs=run.id).read


def test_what_was_kept_before_redaction_was_set_is_not_given_out(acme, run):
    before = run.call("search").json()
    acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"redact": {"fields": ["name"]}}).raise_for_status()
    assert refusal(part(run.client, before["id"])) == (409, "result_not_kept")
    last = part(run.client, run.call("search").json()["id"], select="rows[-1]")
    assert ("note" in last.text, "Owner 49" in last.text) == (True, False)


def kept(value):
    return finish(text(json.dumps(value)), Finishing(100)).uncut


@pytest.mark.parametrize(
    "select",
    [
        "[@,@][]|" * 60 + "length(@)",
        "[@,@]|" * 60 + "@",
        "[@,@]|" * 60 + "length(to_string(@))",
        "join(to_string(@), rows[].note) | length(@)",
        "[@,@][]|" * 12 + "[*].rows[*].id|length(@)",
    ],
    ids=["flattened", "shared", "written", "joined", "repeated"],
)
def test_a_selection_that_would_grow_or_go_on_is_refused(select, monkeypatch):
    monkeypatch.setattr("connectors.broker.results.selection._MOST_STEPS", 100_000)
    with pytest.raises(Invalid, match="too long or grow too large"):
        read_part(kept(table(1000)), None, 0, select)


def test_selections_give_what_jmespath_gives_and_faults_quote_no_data():
    value = table(20)
    for select in (
        *("rows[].owner.name", "rows[2:9:3].id", "rows[].[id, [id]][]", "sort_by(rows, &owner.name)[-1]", "missing"),
        *("join(', ', rows[].owner.name)", "to_string(rows[0])", "merge(rows[0], {id: `9`}) | keys(@)", "next[]"),
    ):
        assert json.loads(*read_part(kept(value), 10_000, 0, select).texts) == jmespath.search(select, value)
    for select in ("abs(rows)", "rows[?id < 'a']", "rows[::0]", "&rows", "nothing(@)", "(" * 999, "to_number('nan')"):
        with pytest.raises(Invalid) as refused:
            read_part(kept(value), None, 0, select)
        assert (refused.value.code, "Owner" in refused.value.message) == ("invalid_selection", False)


@pytest.mark.parametrize(
    ("texts", "structured", "expected"),
    [
        (["Found some."], table(3), table(3)),
        ([json.dumps(table(3), indent=2)], table(3), table(3)),
        (["Link: </next>", json.dumps(table(3))], None, table(3)),
        (list(map(json.dumps, table(3)["rows"])), {"result": table(3)["rows"]}, table(3)["rows"]),
        ([json.dumps(table(3))], {"result": json.dumps(table(3))}, table(3)),
        (["a line\n" * 20, "{}"], None, [*["a line"] * 20, "{}"]),
    ],
)
def test_a_selection_sees_the_data_however_the_server_wrapped_it(texts, structured, expected):
    result = {"content": [{"type": "text", "text": it} for it in texts], "structuredContent": structured}
    assert json.loads(*read_part(finish(result, Finishing(100)).uncut, 10_000, 0, "@").texts) == expected


def test_nothing_is_lost_or_repeated_between_the_cut_and_the_rest():
    random = Random(4)
    for _ in range(300):
        texts = ["".join(random.choices("ab\n\U0001f600\ud800", k=random.randint(1, 30))) + "." for _ in range(4)]
        cap = random.randint(1, len("".join(texts)) - 1)
        cut, uncut = finish({"content": [{"type": "text", "text": it} for it in texts]}, Finishing(cap))
        said, offset = [it["text"] for it in cut["content"][:-1]], cut["_meta"][META_KEY]["next_offset"]
        while offset:
            more, offset, _ = read_part(uncut, None, offset, "")
            assert len("".join(more)) <= cap
            said += more
        assert "".join(said) == "".join(texts)


def test_an_outline_stays_short_whatever_the_value():
    wide = {f"name {at}" * 20: {str(it): [it] for it in range(50)} for at in range(200)}
    for value in (wide, json.loads("[" * 200 + "]" * 200), [wide, [wide], None]):
        assert len(finish(text(json.dumps(value)), Finishing(100)).result["content"][-1]["text"]) < 550
