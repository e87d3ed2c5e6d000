import pytest

from people.models import Delegation
from tests.connectors.console.pages.connectors.browsing import CRM, visit
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide
from tests.support.connectors import add_connector

SCHEMA = {
    "type": "object",
    "required": ["words"],
    "properties": {
        "words": {"type": "string"},
        "limit": {"type": "integer", "default": 0},
        "score": {"type": ["number", "null"]},
        "exact": {"type": "boolean", "default": False},
        "size": {"enum": [1, "1", None]},
        "tags": {"type": "array"},
        "owner": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
        "account": {"type": ["string", "array"]},
    },
}


@pytest.fixture
def fake(acme):
    with FakeMcp([tool("find", inputSchema=SCHEMA), tool("send", "write")]) as fake:
        add_connector(acme, fake.url, key=None)
        yield fake


def typed(*values):
    return {f"argument-{at}": value for at, value in enumerate(values) if value is not None}


def test_the_form_follows_the_schema_and_sending_it_twice_makes_one_call(acme, fake):
    ada = acme.session(acme.ada)
    page = visit(ada, CRM)
    for _ in range(2):
        answered = page.send(ada, "attempt", **typed("hello"))
        assert "It works" in answered.text
    answered.send(ada, "attempt", **typed("a", "3", "0.5", "0", "2", "[]", "Ben"))
    assert [call.arguments for call in fake.calls] == [
        {"words": "hello", "limit": 0, "exact": False},
        {"words": "a", "limit": 3, "score": 0.5, "exact": True, "size": None, "tags": [], "owner": "Ben"},
    ]


def test_text_or_a_list_needs_json_only_for_the_list(acme, fake):
    ada = acme.session(acme.ada)
    for account in ("work", "*", "7", '["work", "home"]'):
        visit(ada, CRM).send(ada, "attempt", **typed("a", *[None] * 6, account))
    assert [call.arguments["account"] for call in fake.calls] == ["work", "*", "7", ["work", "home"]]


def test_bad_arguments_and_a_stale_page_send_nothing(acme, fake):
    ada = acme.session(acme.ada)
    page = visit(ada, CRM)
    for wrong in (
        typed(""),
        typed("a", "many"),
        typed("a", None, "nan"),
        typed("a", None, None, None, "9"),
        typed("a", None, None, None, None, "[1"),
        typed("a", None, None, None, None, "[" * 5000),
    ):
        assert page.send(ada, "attempt", **wrong).status == 400
    for stale in ({"digest": "old"}, {"tool": "gone"}, {"agent": "gone"}):
        assert page.send(ada, "attempt", **typed("a"), **stale).status == 409
    assert not fake.calls


def test_results_are_text_and_only_raster_images_are_drawn(acme, fake):
    blocks = [
        {"type": "text", "text": "<script>alert(1)</script>"},
        {"type": "image", "mimeType": "image/png", "data": "AAAA"},
        {"type": "image", "mimeType": "image/svg+xml", "data": "AAAA"},
        {"type": "image", "mimeType": "image/png", "data": '" onerror="x'},
        {"type": "resource_link", "uri": "javascript:alert(1)", "name": "Click"},
    ]
    fake.handlers["find"] = lambda call: {"content": blocks}
    ada = acme.session(acme.ada)
    page = visit(ada, CRM).send(ada, "attempt", **typed("a"))
    addresses = [has.get("src") or has.get("href") or "" for _, has in page.tags]
    assert "<script>alert(1)</script>" in page.text
    assert [each for each in addresses if each.startswith(("data:", "javascript:"))] == ["data:image/png;base64,AAAA"]


def test_a_write_waits_and_then_shows_its_outcome(acme, fake):
    ada = acme.session(acme.ada)
    page = visit(ada, f"{CRM}?tool=send").send(ada, "attempt", others='{"to": "Ben"}')
    [poll] = [has["hx-get"] for _, has in page.tags if has.get("id") == "answer"]
    [approval] = [has["href"] for _, has in page.tags if has.get("target") == "_blank"]
    assert (ada.get(poll).headers["HX-Reswap"], list(fake.calls)) == ("none", [])
    assert acme.session(acme.add_person("Eve", role="admin")).get(poll).status_code == 404
    decide(ada, {"approval": {"id": approval.split("/")[-1]}})
    ada.get(f"/api/calls/{poll.split('/')[-1]}?wait=30")
    assert "It works" in visit(ada, poll).text
    assert [call.arguments for call in fake.calls] == [{"to": "Ben"}]


def test_a_refusal_links_to_what_mends_it(acme, fake):
    with acme.scope():
        Delegation.objects.update(team=acme.sales)
    ada = acme.session(acme.ada)
    page = visit(ada, CRM).send(ada, "attempt", **typed("a"))
    assert "does not act for Ada" in page.text
    assert any(has.get("href", "").endswith("#delegations") for _, has in page.tags)


def test_picking_another_tool_fetches_only_its_form(acme, fake):
    html = acme.session(acme.ada).get(f"{CRM}?tool=send", headers={"HX-Request": "true", "HX-Target": "try"}).text
    assert html.strip().startswith("<section")
    assert 'name="others"' in html
