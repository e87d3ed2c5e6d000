"""Two processes find one token expired, and its refresh token works once, slowly."""

import time
from urllib.parse import urlsplit

from tests.connectors.registry.oauth.signing_in import answer_for, draft, make_live, ok
from tests.fakes.oauth import ProtectedMcp

VENDOR = "/api/connectors/vendor"


def test_there_is_one_refresh_and_every_call_succeeds(scene, cluster):
    ada = scene.session(cluster.one, "ada")
    with ProtectedMcp() as fake:
        service = fake.service
        draft(ada, fake.url, name="Vendor", key_mode="company")
        answer = urlsplit(answer_for(ada, "company", VENDOR))
        scene.session(cluster.two, "ada").get(f"{answer.path}?{answer.query}")
        make_live(ada, VENDOR)
        runs = [scene.run(web) for web in (cluster.one, cluster.two)]

        def call_everywhere():
            replies = scene.race(lambda run: run.call("whoami", connector="vendor"), runs * 3)
            assert [ok(reply)["result"]["content"][0]["text"] for reply in replies] == ["company"] * 6

        call_everywhere()
        service.refresh_seconds, service.expires_in = 0.5, 0.1
        service.end_access_tokens()
        ok(runs[0].call("whoami", connector="vendor"))
        time.sleep(0.1)
        service.expires_in = 3600
        call_everywhere()  # One process knows that the token has run out, and the other is refused.
        assert len(service.seen("refresh_token")) == 2
        service.end_access_tokens()
        call_everywhere()
        assert len(service.seen("refresh_token")) == 3
