"""A write that answers with nothing says that it was done, so that no model makes it again."""

import pytest

from tests.cases.steps import ask, connect, outcome, said
from tests.connectors.upstream.openapi.support import document, operation
from tests.fakes.mcp import tool
from tests.fakes.models import FakeOpenAi
from tests.fakes.rest import FakeRest
from tests.support import ask as ask_page
from tests.support.models import connect_model


def test_over_rest_and_on_ask(acme, start_fake):
    schema = {"type": "object", "required": ["id"]}
    fake = start_fake([tool("save", "write", outputSchema=schema)], handlers={"save": lambda call: {"content": []}})
    connect(acme, fake.url)
    call = outcome(acme, ask(acme), "save")
    assert (call["status"], said(call)[:5]) == ("ok", "Done:")
    with FakeOpenAi() as model:
        connect_model(acme, model, agents=[acme.agent])
        ask_page.play(model, ask_page.calling("save"))
        ask_page.ask(acme.session(acme.alice), then="waiting").decide().until("answered")
        assert ask_page.told(model) == [said(call)]


@pytest.mark.parametrize(("answer", "done"), [((204, b""), True), ((200, []), True), ((202, b""), False)])
def test_at_a_rest_api_unless_that_has_only_accepted_it(acme, answer, done):
    paths = {"/me": {"get": operation("me")}, "/orders": {"post": operation("place")}}
    with FakeRest() as rest:
        connect(acme, rest.url, kind="openapi", document=document(paths))
        rest.answers = {"/orders": answer}
        call = outcome(acme, ask(acme), "place")
    assert (call["status"], said(call).startswith("Done:"), "Nothing was found" in said(call)) == ("ok", done, False)
