import html
import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.db import connection, models, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from audit import chain
from audit.models import Event
from audit.types import EventType
from connectors.broker.models import Call
from people.admin_site.rows import address
from people.changes import changing, record
from people.models import Token, User
from people.scope import all_tenants
from tests.people.browsing import sign_in
from tests.support.agents import waiting
from tests.support.factories import UserFactory

OURS = [model for model in apps.get_models() if model.__module__.startswith(("audit", "people", "vault", "connectors"))]
SECRET_NAME = re.compile(r"hash|password|session|binding|signature|idempotency|hint|extra_headers")


@pytest.fixture
def busy(acme, run):
    run.call("search")
    waiting(run.call("update", {"note": "a private note"}))
    chain.extend(acme.organisation.pk)


def queries(person, path):
    browser = Client(SERVER_NAME="127.0.0.1")
    browser.force_login(person.user)
    with CaptureQueriesContext(connection) as captured:
        assert browser.get(path).status_code == 200, path
    return [query["sql"] for query in captured]


def test_every_model_of_ours_is_there_and_no_other():
    assert set(admin.site._registry) == set(OURS)
    assert admin.site.check(None) == []


def test_no_admin_names_a_secret_field():
    for model, rows in admin.site._registry.items():
        for name in (*rows.columns, *rows.details, *rows.search_fields):
            assert not SECRET_NAME.search(name), (model, name)
        for name in (*rows.columns, *rows.details):
            assert not isinstance(model._meta.get_field(name), models.BinaryField), (model, name)


@pytest.mark.parametrize("path", ["/admin/", "/admin/login/", "/admin/people/user/"])
def test_only_an_operator_gets_in_and_only_through_the_usual_sign_in(acme, operator, path):
    assert acme.client().get(path, follow_redirects=True).url.path == "/accounts/login/"
    assert acme.api(acme.ada).get(path, follow_redirects=True).url.path == "/accounts/login/"
    assert acme.session(acme.ada).get(path, follow_redirects=True).status_code == 403
    assert operator.get(path, follow_redirects=True).status_code == 200


def test_only_an_operators_menu_leads_there(acme, operator):
    assert 'href="/admin/"' in operator.get("/").text
    assert 'href="/admin/"' not in acme.session(acme.ada).get("/").text


@pytest.mark.slow
def test_every_list_and_row_opens_and_holds_no_secret(busy, operator):
    for model in OURS:
        assert operator.get(address(model, "changelist"), params={"q": " Ünknown' %"}).status_code == 200
        listed = operator.get(address(model, "changelist"))
        assert listed.status_code == 200
        with all_tenants():
            row = model._default_manager.order_by("pk").last()
        if row is None:
            continue
        page = operator.get(address(model, "change", row.pk))
        assert page.status_code == 200, model
        hidden = [getattr(row, f.attname) for f in model._meta.concrete_fields if SECRET_NAME.search(f.name)]
        for secret in [*(value for value in hidden if value and isinstance(value, str)), "a private note"]:
            assert secret not in listed.text + page.text, model
        for related in re.findall(r'href="(/admin/[^"]+\?[^"]+)"', page.text):
            assert operator.get(html.unescape(related)).status_code == 200, related


def test_a_filter_cannot_spell_out_a_secret(operator):
    assert operator.get(address(Token, "changelist"), params={"hash__startswith": "a"}).status_code == 400
    assert operator.get(address(User, "changelist"), params={"password__gt": "a"}).status_code == 400


def test_nothing_is_edited_or_deleted_by_hand(acme, crm, operator):
    event = acme.events()[0]
    page = address(Event, "change", event.pk)
    assert operator.post(page, data={"actor": "nobody"}).status_code == 405
    assert operator.post(page.replace("/change/", "/delete/"), data={"post": "yes"}).status_code == 404
    assert operator.get("/admin/audit/event/add/").status_code == 404
    operator.post(address(Event, "changelist"), data={"action": "delete_selected", "_selected_action": event.pk})
    assert acme.events()[0].actor == event.actor


@pytest.mark.slow
def test_a_list_takes_a_few_queries_and_never_counts(busy, globex, operator):
    for model in OURS:
        made = queries(globex.gus, address(model, "changelist"))
        assert len(made) <= 7, (model, made)
        assert not [sql for sql in made if "COUNT(" in sql]


def test_events_are_paged_and_searched_within_an_organisation(acme, operator):
    by = acme.principal(acme.ada)
    with changing(by):
        for _ in range(60):
            record(EventType.CALLED, by, tool="needle")
        record(EventType.CALLED, by, tool="hay")
    events = address(Event, "changelist")
    first = operator.get(events, params={"organisation_id": acme.organisation.pk, "q": " Needle "}).text
    second = operator.get(events + html.unescape(re.search(r'rel="next" href="([^"]+)', first)[1])).text
    assert (first.count(">needle<"), second.count(">needle<")) == (50, 10)
    assert 'rel="next"' not in second


def test_events_and_calls_are_read_from_indexes(acme, globex, busy, run, operator):
    events, calls = address(Event, "changelist"), address(Call, "changelist")
    within = f"{events}?organisation_id={acme.organisation.pk}"
    searches = [f"{events}?q=x", within, f"{within}&type=run_opened", f"{within}&q=x", f"{calls}?run_id={run.id}"]
    for path in [events, calls, *searches]:
        for sql in queries(globex.gus, path):
            if "audit_event" in sql or "broker_call" in sql:
                plan = plan_of(sql)
                assert not re.search("TEMP B-TREE|Sort|Seq Scan", plan), (path, plan)
                assert path not in searches or "SCAN" not in plan, (path, plan)


@transaction.atomic
def plan_of(sql):
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # On tables this small it would scan and sort by choice. Now it does so only for lack of an index.
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off")
        cursor.execute(f"{connection.ops.explain_query_prefix()} {sql}")
        return " ".join(row[-1] for row in cursor.fetchall())


def test_the_record_names_its_organisation(acme, busy, operator):
    link = f'{acme.organisation.pk}/change/">Acme</a>'
    for path in (address(Event, "changelist"), address(Event, "change", acme.events()[0].pk)):
        assert link in operator.get(path, params={"organisation_id": acme.organisation.pk}).text


def test_an_operator_in_no_organisation_lands_in_the_admin_site(acme):
    landed = sign_in(acme, UserFactory(is_staff=True).email).get("/", follow_redirects=True)
    assert (landed.status_code, landed.url.path, ">Console<" in landed.text) == (200, "/admin/", False)
