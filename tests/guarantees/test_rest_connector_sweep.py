"""The sweep's connector is an MCP server, for which the routes about documents stop early. This one is a REST API."""

from tests.connectors.upstream.openapi.support import document, operation
from tests.connectors.upstream.openapi.test_connectors import connect
from tests.fakes.rest import FakeRest
from tests.guarantees.routes import ROUTES
from tests.guarantees.test_tenant_sweep import line, past_csrf, refused
from tests.guarantees.world import everything_in

ABOUT_DOCUMENTS = [route for route in ROUTES if route.pattern.endswith(("/document", "/operations"))]


def test_a_document_is_shown_to_nobody_but_its_keepers(acme, globex):
    paths = {"/me": {"get": operation("me", tags=["unannounced"])}}
    with FakeRest() as api:
        connect(acme, api.url, ["me"], document=document(paths, info={"title": "unannounced"}))
        names, asked = {"connector": "shop"}, len(api.requests)
        owner, outsider = acme.session(acme.ada), globex.session(globex.gus)
        others = [outsider, acme.session(acme.sam), acme.client(), globex.api(globex.gus)]
        others += [acme.api(acme.ada, scopes=["ask"]), acme.token_client("agent", agent=acme.agent)]
        before = everything_in(acme)
        for route in ABOUT_DOCUMENTS:
            assert "unannounced" in route.send(owner, "GET", names).text, route.pattern
            assert route.send(outsider, "GET", names).status_code == 404
            for client in others:
                for method in route.methods:
                    reply = route.send(past_csrf(client), method, names)
                    assert (refused(reply), "unannounced" in reply.text) == (True, False), line(reply)
        for query in ("", "?kind=openapi"):
            assert "unannounced" not in outsider.get(f"/connectors/new{query}").text
        assert (len(ABOUT_DOCUMENTS), everything_in(acme), len(api.requests)) == (3, before, asked)
