import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from connectors.console.pages.people.urls import urlpatterns
from people.models import Membership, Person, Revision
from tests.support.directory import furnish, pages

HOSTILE = "\"'><img src=x>{{7}}"
EVERYONES = {"profile", "profile-tokens", "profile-tokens-new", "profile-front-ends"}
DIRECTORY = {"agents", "people", "person", "teams", "team", "models"}
READING = {"agent", "agent-code"}
MANAGING = {"agent-settings", "agent-copy", "agent-delegations-new", "agent-toolsets-give"}


def buttons(acme, made):
    agent, member = f"/agents/{made.agent.slug}", f"/teams/{made.team.pk}/members/{acme.sam.pk}"
    return [
        f"{agent}/switch-on",
        f"{agent}/delegations/{made.delegation.pk}/delete",
        f"{member}/lead",
        f"{member}/remove",
        f"/people/invitations/{made.invitation.pk}/renew",
        f"/people/invitations/{made.invitation.pk}/revoke",
        f"/people/grants/{made.grant.pk}/revoke",
        f"/tokens/{made.agent_token.pk}/revoke",
        f"{agent}/delete",
        f"/teams/{made.team.pk}/delete",
        f"/models/{made.model.pk}/delete",
    ]


def test_these_tests_know_every_page(acme):
    known = {resolve(path).url_name for path in pages(acme, furnish(acme)).values()}
    shown = {route.name for route in urlpatterns if "get" in route.callback.view_class.http_method_names}
    assert shown - known == {"people-suggestions"}


def test_typed_text_stays_text(acme):
    made, browser = furnish(acme, HOSTILE), acme.session(acme.ada)
    for path in [*pages(acme, made).values(), "/people/suggestions"]:
        for query in ({}, {"q": HOSTILE, "team": HOSTILE, "page": "-1", "agent": HOSTILE}):
            response = browser.get(path, params=query)
            assert response.status_code == 200, path
            assert "<img src=x" not in response.text, path
    assert "&lt;img src=x&gt;{{7}}" in browser.get("/agents").text


def test_who_opens_which_page(acme, globex):
    every = pages(acme, furnish(acme))

    def opened(browser):
        statuses = {name: browser.get(path).status_code for name, path in every.items()}
        assert set(statuses.values()) <= {200, 302, 403, 404}
        return {name for name, status in statuses.items() if status == 200}

    assert opened(acme.session(acme.ben)) == EVERYONES | DIRECTORY | READING | MANAGING | {"agents-new", "delegation"}
    assert opened(acme.session(acme.max)) == EVERYONES | DIRECTORY | {"agents-new"}
    assert opened(acme.session(acme.add_person("Audrey", auditor=True))) == EVERYONES | DIRECTORY | READING
    assert opened(acme.session(acme.sam)) == EVERYONES | READING
    assert opened(acme.session(acme.alice)) == EVERYONES
    assert opened(acme.api(acme.ada)) == set()
    assert not opened(globex.session(globex.gus)) & {"person", "team", "model", "delegation", *READING, *MANAGING}


def test_buttons_work_only_for_those_who_may(acme, globex):
    paths = buttons(acme, furnish(acme))
    for person in (acme.max, acme.sam, acme.add_person("Audrey", auditor=True)):
        browser, before = acme.session(person), (Revision.current(acme.organisation.pk), len(acme.events()))
        assert {browser.post(path).status_code for path in paths} <= {403, 404}
        assert (Revision.current(acme.organisation.pk), len(acme.events())) == before
    outsider, admin = globex.session(globex.gus), acme.session(acme.ada)
    assert {outsider.post(path).status_code for path in paths} == {404}
    assert {admin.post(path).status_code for path in paths} == {200, 302}
    assert "Invoice checker" not in admin.get("/tokens?kind=agent").text.split('id="results"')[1]


@pytest.mark.parametrize("junk", ["", "\x00", "9" * 5000, HOSTILE, "9999-12-31"], ids=lambda junk: ascii(junk[:10]))
@pytest.mark.slow
def test_no_form_fails_on_junk(acme, junk):
    every, browser = pages(acme, furnish(acme)), acme.session(acme.ada)
    del every["person-offboard"]
    for path in every.values():
        for part, form in re.findall(
            r'<form method="post"(?: action="([^"]*)")? novalidate>(.*?)</form>', browser.get(path).text, re.S
        ):
            fields = set(re.findall(r'name="(\w+)"', form)) - {"csrfmiddlewaretoken"}
            assert browser.post(path + part, data=dict.fromkeys(fields, junk)).status_code in (200, 302, 400), path


def test_queries_do_not_grow_with_the_rows(acme):
    made, browser = furnish(acme), Client()
    browser.force_login(acme.ada.user)

    def counts():
        found = {}
        for name, path in pages(acme, made).items():
            with CaptureQueriesContext(connection) as queries:
                assert browser.get(path).status_code == 200
            found[name] = len(queries)
        return found

    few = counts()
    for more in ("a", "bb", "ccc"):
        furnish(acme, more)
        acme.add_person(more, teams=[made.team, acme.sales])
    assert counts() == few


def test_pages_stay_light_with_thousands_of_people(acme):
    made, browser = furnish(acme), acme.session(acme.ada)
    with acme.scope():
        crowd = Person.objects.bulk_create(Person(email=f"p{n}@sample.example", name=f"P {n}") for n in range(2000))
        Membership.objects.bulk_create(Membership(person=person, team=made.team) for person in crowd)
    assert [path for path in pages(acme, made).values() if len(browser.get(path).content) > 80_000] == []
    assert browser.get("/people/suggestions").text.count("<input") == 6
    assert re.findall(r'value="(.*?)"', browser.get("/people/suggestions?q= P1999@ ").text) == [crowd[-1].pk]
