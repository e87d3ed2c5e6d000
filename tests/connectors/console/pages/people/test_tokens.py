from datetime import timedelta

from django.utils import timezone

from people.models import Revision, Token
from tests.connectors.broker.calls.conftest import crm, fake, run
from tests.support.ask import words_in
from tests.support.cast import let_outcomes_land
from tests.support.usage import count

__all__ = ["crm", "fake", "run"]


def last_use(tenant, token):
    with tenant.scope():
        return Token.objects.get(pk=token.pk).last_used_at


def test_a_use_is_noted_once_in_a_while_and_drops_no_cached_facts(acme):
    script, alice = acme.api(acme.alice), acme.session(acme.alice)
    assert "No use recorded" in alice.get("/profile/tokens").text
    revision = Revision.current(acme.organisation.pk)
    script.get("/api/me")
    first = last_use(acme, script.token)
    assert script.get("/api/tokens").json()["results"][0]["last_used_at"]
    assert (last_use(acme, script.token), Revision.current(acme.organisation.pk)) == (first, revision)
    assert "No use recorded" not in words_in(alice.get("/profile/tokens").text)


def test_a_call_writes_nothing_to_its_token_and_is_noted_from_the_record(acme, run):
    token, earlier = run.client.token, timezone.now() - timedelta(hours=3)
    with acme.scope():
        Token.objects.filter(pk=token.pk).update(last_used_at=earlier)
    run.call("search").raise_for_status()
    let_outcomes_land()
    assert last_use(acme, token) == earlier
    count(acme)
    assert last_use(acme, token) == acme.events("connector_called")[0].at
