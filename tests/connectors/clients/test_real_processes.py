import re
from types import SimpleNamespace

import pytest

from tests.support.oauth import OAuthClient
from tests.support.processes import Site

pytestmark = pytest.mark.slow


def test_the_demos_printed_address_signs_in_and_a_revocation_holds_in_every_process(tmp_path):
    with Site(tmp_path) as site:
        demo = site.demo("--workers", "2")
        acme = SimpleNamespace(
            url=demo.url,
            client=demo.client,
            session=demo.session,
            organisation=SimpleNamespace(slug="acme"),
            agent=SimpleNamespace(slug="sales-assistant"),
        )
        app = OAuthClient(acme)
        assert app.resource in demo.output
        tokens = app.sign_in("alice")
        app.http.headers["Connection"] = "close"  # So that either process may take each request.
        [name] = [it["name"] for it in app.call(tokens).json()["result"]["tools"] if "search_leads" in it["name"]]

        def statuses():
            return {app.call(tokens, "tools/call", name=name, arguments={"query": "a"}).status_code for _ in range(12)}

        assert statuses() == {200}
        alice = demo.session("alice")
        alice.post(re.search(r"/profile/clients/\w+/revoke", alice.get("/profile/clients").text)[0])
        assert statuses() == {401}
