import html
import re

import pytest

from connectors.clients.models import Consent
from people.models import Token
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.factories import AgentFactory, PersonFactory
from tests.support.oauth import CALLBACK, OAuthClient, door_of, query_of


def way_back(page):
    link = re.search(r'href="([^"]*)">Return to', page.text)
    return query_of(html.unescape(link[1])) if link else None


def test_the_page_says_who_gets_what(acme):
    app = OAuthClient(acme, client_name=" <img src=x>\n\u202eApp", redirect_uri="https://app.example/back")
    with FakeMcp([tool("find"), tool("amend", "write")]) as fake:
        add_connector(acme, fake.url)
    page = app.page(acme.alice)
    shown = ["&lt;img src=x&gt; \ufffdApp", "Unverified", "<strong>app.example", acme.alice.email, "Sales assistant"]
    for words in [*shown, "Acme CRM", "1 tool reads, 1 tool writes", "Writes wait for approval"]:
        assert words in page.text
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_allowing_makes_one_narrow_token_and_denying_makes_none(acme, app):
    denied = query_of(app.answer(acme.alice, "deny").headers["location"])
    assert denied == {"error": "access_denied", "state": "a b&c", "iss": acme.url}
    assert acme.events("token_changed") == []
    for _ in range(2):
        allowed = query_of(app.answer(acme.alice, scope="ask manage").headers["location"])
        assert (allowed["state"], allowed["iss"]) == ("a b&c", acme.url)
        assert app.exchange(allowed["code"]).json()["scope"] == "ask"
    with acme.scope():
        token = Token.objects.get()
        assert (token.person, token.scopes, list(token.agents.all())) == (acme.alice, ["ask"], [acme.agent])
    assert [(event.person, event.agent, event.data["name"]) for event in acme.events("client_changed")] == [
        (acme.alice.email, acme.agent.slug, "Sample client")
    ] * 2


def test_only_the_persons_own_browser_consents(acme, app):
    forged = acme.session(acme.alice)
    del forged.headers["X-CSRFToken"]
    assert forged.post("/oauth/authorize", params=app.request(), data={"answer": "allow"}).status_code == 403
    assert (
        acme.api(acme.alice).get("/oauth/authorize", params=app.request()).next_request.url.path == "/accounts/login/"
    )
    assert acme.session(acme.alice).get("/oauth/authorize", params=app.request(answer="allow")).status_code == 200
    assert acme.events("client_changed") == []


def test_an_agent_that_is_not_theirs_looks_like_none(acme, globex, app):
    with acme.scope():
        closed = AgentFactory(name="Payroll", open_to_anyone=False)
    addresses = [door_of(acme, closed), door_of(globex), f"{app.resource}x", f"{acme.url}/mcp/nobody/nothing"]
    replies = [app.answer(acme.alice, resource=address) for address in addresses]
    assert {reply.status_code for reply in replies} == {403}
    slugs = [address.split("/")[-2:] for address in addresses]
    links = [f"/access/new?agent={agent}&amp;org={organisation}" for organisation, agent in slugs]
    pages = [reply.text.partition("<main")[2].split(link) for reply, link in zip(replies, links, strict=True)]
    assert len(pages[0]) == 2, "Its one link repeats what the address said."
    assert pages == [pages[0]] * 4
    assert way_back(replies[0])["error"] == "access_denied"


def test_the_address_chooses_among_a_persons_organisations(acme, globex):
    with globex.scope():
        also = PersonFactory(user=acme.alice.user)
    app = OAuthClient(globex)
    assert "Globex" in app.page(acme.alice).text
    app.sign_in(acme.alice)
    with globex.scope():
        assert Consent.objects.get().token.person == also


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"resource": None}, "invalid_target"),
        ({"resource": "{url}"}, "invalid_target"),
        ({"resource": "{url}/mcp/acme"}, "invalid_target"),
        ({"resource": "{door}/more"}, "invalid_target"),
        ({"resource": "{door}?a=b"}, "invalid_target"),
        ({"resource": "https://other.example/mcp/acme/agent"}, "invalid_target"),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"response_type": "code token"}, "unauthorized_client"),
        ({"client_id": "unknown"}, None),
        ({"client_id": None}, None),
        ({"redirect_uri": "https://other.example/callback"}, None),
        ({"redirect_uri": f"{CALLBACK}/more"}, None),
        ({"redirect_uri": "http://127.0.0.1:99999/callback"}, None),
    ],
)
def test_a_loose_request_is_refused_on_the_page(acme, app, change, error):
    change = {name: value and value.format(url=acme.url, door=app.resource) for name, value in change.items()}
    reply = app.answer(acme.alice, **change)
    assert reply.status_code == 400
    back = way_back(reply)
    assert (back["error"], back["iss"]) == (error, acme.url) if error else back is None
    assert acme.events("client_changed") == []


@pytest.mark.parametrize(
    ("registered", "used"),
    [
        ("http://127.0.0.1/back", "http://127.0.0.1:50123/back"),
        ("http://localhost:1/back", "http://localhost:50123/back"),
        ("http://[::1]/back", "http://[::1]:50123/back"),
        ("cursor://anysphere.cursor-mcp/oauth/callback",) * 2,
        ("com.example.app:/back",) * 2,
        ("https://app.example/back?tenant=1",) * 2,
    ],
)
def test_desktop_and_web_redirects_work(acme, registered, used):
    app = OAuthClient(acme, redirect_uri=registered)
    app.redirect_uri = used
    assert f"{used.partition(':')[0]}:" in app.page(acme.alice).headers["Content-Security-Policy"]
    location = app.answer(acme.alice).headers["location"]
    assert location.startswith(used)
    assert app.exchange(query_of(location)["code"]).status_code == 200


@pytest.mark.slow
def test_no_junk_gives_a_server_error(acme, app):
    browser, tokens = acme.session(acme.alice), app.sign_in(acme.alice)
    code = app.code(acme.alice)
    for junk in ["", "\x00", "é\U0001f600", "%zz%00", "http://[", "https://[/a", "x" * 3000]:
        for name in [*app.request(), "scope", "client", "presented"]:
            assert browser.get("/oauth/authorize", params=app.request(**{name: junk})).status_code in (200, 400)
        for name in ["grant_type", "code_verifier", "client_id", "client_secret", "redirect_uri", "resource", "client"]:
            assert app.exchange(code, **{name: junk}).status_code < 500, (name, junk)
        assert app.refresh(tokens, refresh_token=junk).status_code in (400, 413)
        assert app.http.post("/oauth/revoke", data={"token": junk, "client_id": junk}).status_code in (400, 401, 413)
    assert browser.get("/oauth/authorize?client_id=%zz&a=[").status_code == 400
    assert app.http.post(
        "/oauth/token", data={"grant_type": "openid", "code": "a", "client_id": app.id}
    ).is_client_error
    assert app.http.post("/oauth/token", json={}).json()["error"] == "invalid_request"
    for header in (b"Basic \xe9", b"Basic !", b"Basic AA==", b"Basic ADph"):
        form = {"grant_type": "refresh_token", "refresh_token": "a"}
        assert app.http.post("/oauth/token", data=form, headers={"Authorization": header}).is_client_error
